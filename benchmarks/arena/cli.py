"""The arena's command line."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Annotated, get_args

import typer
from rich.console import Console
from rich.progress import track

from benchmarks.arena import matches, standings
from benchmarks.arena.entrants import ENTRANTS, plays_in
from benchmarks.arena.events import Event, Group, events
from benchmarks.arena.matches import Match, Result
from longarm_table_reader import TableError

# Tune on lower seeds, and keep these for reporting.
HELD_OUT = 3_000

_GROUPS = ", ".join(get_args(Group))
_QUICK_SCENARIOS = ("whales", "bots", "segments-student", "new-arms-gaussian")
_QUICK_ROUNDS, _QUICK_SEEDS = 1_000, 2

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def arena(
    scenario: Annotated[
        list[str] | None,
        typer.Option("--scenario", "-s", help=f"A scenario, or a group: {_GROUPS}."),
    ] = None,
    learner: Annotated[
        list[str] | None,
        typer.Option("--learner", "-l", help="NAME, or NAME:SEEDS to run it on fewer seeds."),
    ] = None,
    seeds: Annotated[int, typer.Option(min=1)] = 60,
    first_seed: Annotated[int, typer.Option(min=0)] = HELD_OUT,
    rounds: Annotated[int | None, typer.Option(min=10, help="Instead of each one's own.")] = None,
    batch: Annotated[
        int | None, typer.Option(min=1, help="Outcomes come this many at a time: 1; 20 on tables.")
    ] = None,
    data: Annotated[Path | None, typer.Option(help="The folder of the public data.")] = None,
    results: Annotated[
        Path | None, typer.Option(help="Keeps finished runs; delete it if a learner changes.")
    ] = None,
    jobs: Annotated[int, typer.Option(min=1)] = 1,
    quick: Annotated[bool, typer.Option("--quick", help="Only see that everything runs.")] = False,
) -> None:
    """Print each learner's regret as a share of uniform play's: 0 is perfect, 1 is random."""
    if quick:
        scenario, rounds, seeds = scenario or list(_QUICK_SCENARIOS), _QUICK_ROUNDS, _QUICK_SEEDS
    if results and not results.parent.is_dir():
        raise typer.BadParameter(f"there is no folder {results.parent}")
    entries = dict(_entry(text, seeds) for text in learner or ENTRANTS)
    try:
        wanted = [
            Match(event.scenario.name, name, event.length(rounds), batch or event.batch, seed)
            for event in _chosen_events(scenario, data)
            for name, count in entries.items()
            if plays_in(name, event.group)
            for seed in range(first_seed, first_seed + count)
        ]
    except TableError as error:
        raise typer.BadParameter(str(error)) from None
    scores = standings.standings(_results(wanted, data, results, jobs))
    Console(width=250).print(standings.table(scores))


def _entry(text: str, seeds: int) -> tuple[str, int]:
    name, _, count = text.partition(":")
    _require(name, ENTRANTS, "learner")
    if count and not count.isdecimal():
        raise typer.BadParameter(f"{text!r}: the number of seeds must be a whole number")
    return name, min(seeds, int(count or seeds))


def _chosen_events(names: Sequence[str] | None, data: Path | None) -> list[Event]:
    known = events(data)
    groups = {event.group for event in known.values()}
    for name in names or ():
        if name in get_args(Group) and name not in groups:
            raise typer.BadParameter(f"{name!r} needs its CSV files in the folder tables of --data")
        _require(name, {*known, *groups}, "scenario")
    return [event for name, event in known.items() if not names or {name, event.group} & {*names}]


def _require(name: str, known: Collection[str], kind: str) -> None:
    if name not in known:
        raise typer.BadParameter(f"there is no {kind} {name!r}; try {', '.join(sorted(known))}")


def _results(
    wanted: Sequence[Match], data: Path | None, file: Path | None, jobs: int
) -> list[Result]:
    done = {result.match: result for result in matches.load(file)} if file else {}
    missing = [match for match in wanted if match not in done]
    running = matches.run_all(missing, data, jobs)
    for result in track(running, "Playing", len(missing), console=Console(stderr=True)):
        done[result.match] = result
        if file:
            matches.append(file, result)
    return [done[match] for match in wanted]

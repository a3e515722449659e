import json
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from benchmarks.real_size.players import PLAYERS
from benchmarks.real_size.runs import run
from benchmarks.real_size.worlds import worlds

HELD_OUT = 9_000
"""Tune on lower seeds, and keep these for reporting."""


def main(
    world: Annotated[list[str] | None, typer.Option("--world", "-w", help="Only these.")] = None,
    player: Annotated[
        list[str] | None, typer.Option("--player", "-p", help=f"Of {', '.join(PLAYERS)}.")
    ] = None,
    seeds: Annotated[int, typer.Option(min=2)] = 60,
    first_seed: Annotated[int, typer.Option(min=0)] = HELD_OUT,
    data: Annotated[Path | None, typer.Option(help="The folder of the public data.")] = None,
    results: Annotated[
        Path | None, typer.Option(help="Keeps finished runs; delete it if a learner changes.")
    ] = None,
) -> None:
    """Print each player's regret as a share of uniform play's, and how often it ends on a worse
    arm."""
    known, players = worlds(data), player or ["auto", "thompson"]
    if unknown := set(world or ()) - known.keys() | set(players) - PLAYERS.keys():
        raise typer.BadParameter(f"there is no {unknown.pop()!r}; the worlds: {', '.join(known)}")
    lines = results.read_text().splitlines() if results and results.exists() else []
    done = {tuple(key): result for key, result in map(json.loads, lines)}

    def cell(name: str, kind: str) -> str:
        keys = [(name, kind, seed) for seed in range(first_seed, first_seed + seeds)]
        for key in (key for key in keys if key not in done):
            done[key] = run(known[name], PLAYERS[kind], key[-1])
            if results:
                with results.open("a") as file:
                    file.write(json.dumps([key, done[key]]) + "\n")
        regrets, ends_worse = np.array([done[key] for key in keys], float).T
        error = regrets.std(ddof=1) / seeds**0.5
        return f"{regrets.mean():.3f} ± {error:.3f} | {ends_worse.mean():.0%}"

    print(f"| World | {' | '.join(f'{kind} | Ends worse' for kind in players)} |")
    print("|---|" + "--:|" * 2 * len(players))
    for name in world or known:
        print(f"| {name} | {' | '.join(cell(name, kind) for kind in players)} |", flush=True)


typer.run(main)

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from benchmarks.limits import gateways
from benchmarks.limits.cases import MADE_UP, Case, router_bench
from benchmarks.limits.runs import dealt_in_turn, play, waves


def main(
    routerbench: Annotated[Path | None, typer.Option(help="RouterBench's table.")] = None,
    only: Annotated[str, typer.Option(help="A part of the cases' names.")] = "",
    seeds: int = 10,
    first_seed: int = 7000,
    rounds: int = 10_000,
) -> None:
    cases = dict(MADE_UP)
    for context in (None, "task", "prompt") if routerbench else ():
        assert routerbench
        cases[f"routerbench, by {context or 'no context'}"] = router_bench(routerbench, context)

    def generators() -> Iterator[np.random.Generator]:
        return (np.random.default_rng(first_seed + seed) for seed in range(seeds))

    print("A cell has the median of the runs, and their range.")
    _print_head("Case", "Limit used", "Gain", "Mean reward", "The best fixed mix's")
    for name in (name for name in cases if only in name):
        _print_row(name, (_run(cases[name], rounds, rng) for rng in generators()))

    _print_head("Gateway", "Quality", "Limit used", "As the report has it")
    for name, gateway in gateways.GATEWAYS.items():
        if only in f"gateway: {name}":
            _print_row(name, (gateways.play(gateway, rounds, rng)[:3] for rng in generators()))

    if only in "waves":
        _print_head("Waves", "Seconds a call")
        count = rounds // 100
        for kind, cap in (("uniform", None), ("auto", None), ("auto", 0.4)):
            name = f"`{kind}`{f' with `max_share` {cap}' if cap else ''}"
            _print_row(name, ([waves(kind, cap, count, rng)] for rng in generators()))
        _print_row("Dealt in turn", ([dealt_in_turn(count, rng)] for rng in generators()))


def _run(case: Case, rounds: int, rng: np.random.Generator) -> list[float]:
    traffic = case(rng, rounds)
    reward, used, _ = play(traffic, rng)
    return [used, traffic.gain(reward), reward, traffic.best_fixed_mix()]


def _print_head(*titles: str) -> None:
    print(f"\n| {' | '.join(titles)} |\n|{'---|' * len(titles)}")


def _print_row(name: str, runs: Iterable[Iterable[float]]) -> None:
    columns = np.array(list(map(list, runs))).T
    cells = (f"{np.median(one):.3f} ({one.min():.3f} to {one.max():.3f})" for one in columns)
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


typer.run(main)

"""`auto` in awkward traffic: `python -m benchmarks.arena.awkward`."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Annotated

import numpy as np
import typer

from benchmarks.arena.cli import HELD_OUT
from benchmarks.arena.traffic import CASES, Run
from longarm.learners.auto import AutoSettings


def figure(case: str, seed: int) -> float:
    return CASES[case].play(Run(AutoSettings().build(), seed))


def main(
    only: Annotated[list[str] | None, typer.Option(help=f"Of {', '.join(CASES)}.")] = None,
    seeds: Annotated[int, typer.Option(min=1)] = 20,
    first_seed: Annotated[int, typer.Option(min=0)] = HELD_OUT,
    jobs: Annotated[int, typer.Option(min=1)] = 1,
) -> None:
    """Print each case's median, and the range that holds eight runs in ten."""
    if unknown := set(only or ()) - CASES.keys():
        raise typer.BadParameter(f"there is no case {unknown.pop()!r}; try {', '.join(CASES)}")
    typer.echo("| Case | Figure | Median | 10% to 90% |\n|---|---|--:|--:|")
    with ProcessPoolExecutor(jobs) as pool:
        for case in only or CASES:
            figures = list(pool.map(partial(figure, case), range(first_seed, first_seed + seeds)))
            low, median, high = map(shown, np.quantile(figures, [0.1, 0.5, 0.9]))
            typer.echo(f"| {case} | {CASES[case].figure} | {median} | {low} to {high} |")


def shown(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 10 else f"{value:.3f}"


if __name__ == "__main__":
    typer.run(main)

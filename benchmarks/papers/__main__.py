"""Runs the studies, prints their tables and, if asked, draws their charts."""

import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import Progress

from benchmarks.papers import (
    confidence,
    contamination,
    cost,
    frechet,
    lock_in,
    negative_tail,
    panels,
    practical,
    privacy,
    rates,
)
from benchmarks.papers.lab import Lab

STUDIES = {
    "rates": rates.measure,
    "contamination": contamination.measure,
    "privacy": privacy.measure,
    "negative-tail": negative_tail.measure,
    "lock-in": lock_in.measure,
    "frechet": frechet.measure,
    "confidence": confidence.measure,
    "practical": practical.measure,
    "panels": panels.measure,
    "cost": cost.measure,
}


def main(
    studies: Annotated[
        list[str] | None, typer.Argument(help=f"Any of {', '.join(STUDIES)}; or else all.")
    ] = None,
    quick: Annotated[bool, typer.Option(help="Tiny sizes: shows only that it all runs.")] = False,
    jobs: Annotated[int, typer.Option(min=1, help="Worker processes.")] = os.cpu_count() or 1,
    plots: Annotated[Path | None, typer.Option(file_okay=False, help="A folder for PNGs.")] = None,
) -> None:
    """Measure the claims of the FTPL and Hvt-UCB papers."""
    if unknown := set(studies or ()) - set(STUDIES):
        raise typer.BadParameter(f"no study {min(unknown)!r}: choose from {', '.join(STUDIES)}")
    if plots:
        plots.mkdir(parents=True, exist_ok=True)
    # Workers inherit this. On matrices so small, BLAS threads only burn CPU time.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with ProcessPoolExecutor(jobs, get_context("spawn")) as pool:
        for name in studies or STUDIES:
            with Progress(console=Console(stderr=True), transient=True) as progress:
                report = STUDIES[name](Lab(quick, progress, pool.map))
            print(
                f"## {name}\n", *(table.markdown() for table in report.tables), sep="\n", flush=True
            )
            if plots and report.charts:
                report.plot(plots / f"papers-{name}.png")


if __name__ == "__main__":
    typer.run(main)

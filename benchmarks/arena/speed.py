"""What a round costs, choosing and learning: `python -m benchmarks.arena.speed`."""

import time
from collections.abc import Sequence
from dataclasses import replace
from statistics import median
from typing import Annotated

import numpy as np
import typer
from rich import box
from rich.console import Console
from rich.table import Table

from benchmarks.arena.entrants import ENTRANTS, Briefing
from benchmarks.play import play
from longarm_simulator.environments.base import Hints, Scenario
from longarm_simulator.environments.contextual import with_useless_context
from longarm_simulator.environments.synthetic import gaps, steady, student_noise, synthetic


def _arms(count: int) -> Scenario:
    hints = Hints(moment=2, scale=1.81)
    return synthetic(f"{count} arms", "", "loss", steady(gaps(count)), student_noise(3), hints)


def microseconds(learner: str, scenario: Scenario, rounds: int, batch: int) -> float:
    """CPU time a round. The rounds are drawn beforehand, but scoring them is included."""
    environment = scenario.build(rounds, np.random.default_rng(0))
    environment = replace(environment, rounds=iter(list(environment.rounds)))
    player = ENTRANTS[learner](Briefing(scenario, environment, rounds, seed=0))
    started = time.process_time()
    play(player, environment, seed=0, batch=batch)
    return (time.process_time() - started) / rounds * 1e6


def _row(
    learners: Sequence[str], scenario: Scenario, rounds: int, batch: int, repeats: int
) -> list[str]:
    """The learners take turns, so that a busy spell on the machine slows them alike."""
    turns = [
        [microseconds(learner, scenario, rounds, batch) for learner in learners]
        for _ in range(repeats)
    ]
    ratio = median(auto / vw for auto, vw, *_ in turns)
    return [*(f"{median(times):.0f}" for times in zip(*turns, strict=True)), f"{ratio:.2f}"]


def main(
    rounds: Annotated[int, typer.Option(min=100)] = 20_000,
    repeats: Annotated[int, typer.Option(min=1)] = 3,
) -> None:
    """Print the CPU microseconds of a round, and auto's as a share of Vowpal Wabbit's."""
    learners = ("auto", "vw", "uniform")
    grid = Table("Case", *learners, "auto / vw", box=box.MARKDOWN)
    with_context = with_useless_context(_arms(10))
    for case, scenario, length, batch in (
        ("10 arms", _arms(10), rounds, 1),
        ("10 arms, batches of 100", _arms(10), rounds, 100),
        ("10 arms, 10 context features", with_context, rounds // 4, 1),
        ("10 arms, 10 context features, batches of 100", with_context, rounds // 4, 100),
        ("100 arms", _arms(100), rounds // 10, 1),
        ("1,000 arms", _arms(1_000), rounds // 100, 1),
    ):
        grid.add_row(case, *_row(learners, scenario, length, batch, repeats))
    Console(width=120).print(grid)


if __name__ == "__main__":
    typer.run(main)

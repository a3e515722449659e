"""Runs matches (one learner, scenario and seed), and keeps their results in a file."""

import json
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.arena.entrants import ENTRANTS, Briefing
from benchmarks.arena.events import events
from benchmarks.play import play, play_served
from longarm_client.types import LearnerSettings


class Match(NamedTuple):
    scenario: str
    learner: str
    rounds: int
    batch: int
    seed: int


class Result(NamedTuple):
    match: Match
    share: float
    """Regret, as a share of uniform play's."""
    cpu_seconds: float


def run(match: Match, data: Path | None) -> Result:
    """With one seed, every learner meets the very same outcomes."""
    started = time.process_time()
    scenario = events(data)[match.scenario].scenario
    environment = scenario.build(match.rounds, np.random.default_rng(match.seed))
    if match.learner == "auto":
        contamination = environment.hints.contamination
        told: LearnerSettings = {"kind": "auto", "contamination": contamination}
        regret = play_served(told, environment, match.seed, match.batch)
    else:
        briefing = Briefing(scenario, environment, match.rounds, match.seed)
        regret = play(ENTRANTS[match.learner](briefing), environment, match.seed, match.batch)
    return Result(match, regret.total / regret.uniform_total, time.process_time() - started)


def run_all(matches: Sequence[Match], data: Path | None, jobs: int) -> Iterator[Result]:
    if jobs == 1:
        yield from (run(match, data) for match in matches)
        return
    with ProcessPoolExecutor(jobs) as pool:
        yield from pool.map(partial(run, data=data), matches)


def load(path: Path) -> list[Result]:
    lines = path.read_text().splitlines() if path.exists() else []
    return [Result(Match(*match), *figures) for match, *figures in map(json.loads, lines)]


def append(path: Path, result: Result) -> None:
    with path.open("a") as file:
        file.write(json.dumps(result) + "\n")

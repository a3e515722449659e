"""Scenarios made of real outcomes. docs/measurements/arena.md says where the files come from."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from longarm_simulator.environments.base import Arm, Environment, Hints, Round, Scenario
from longarm_simulator.environments.replay import Failures, replay
from longarm_table_reader import File

_LATENCY = "end_to_end_latency_s"
_FAILED_CALLS = Failures("error_code", penalty=None)
_WINDOW = 10


def public_scenarios(folder: Path) -> tuple[Sequence[Scenario], Sequence[Scenario]]:
    """Returns the scenarios that resample their rows, and those that keep them in order."""
    calls, claims = folder / "llmperf.csv", folder / "rand-health.csv"
    llmperf = replay(
        File(calls),
        arm="arm",
        outcome=_LATENCY,
        objective="loss",
        failures=_FAILED_CALLS,
        only=["*_13b"],
    )
    rand = replay(File(claims), arm="coins", outcome="meddol", objective="loss")
    trace = Scenario(
        "llmperf-trace",
        "The calls of `llmperf` in their recorded order, stretched over the run",
        partial(in_order, _traces(calls)),
    )
    return [replace(llmperf, name="llmperf"), replace(rand, name="rand")], [trace]


def in_order(traces: dict[str, list[float]], rounds: int, rng: np.random.Generator) -> Environment:
    """Each round draws from a window of ten rows, which slides once along each arm's trace."""
    outcomes, means = [], []
    for trace in traces.values():
        windows = sliding_window_view(np.array(trace), _WINDOW)
        positions = np.arange(rounds) * len(windows) // rounds
        outcomes.append(windows[positions, rng.integers(_WINDOW, size=rounds)])
        means.append(windows.mean(axis=1)[positions])
    arms = tuple(Arm(name) for name in traces)
    best = int(np.sum(means, axis=1).argmin())

    def play() -> Iterator[Round]:
        rows = zip(np.transpose(outcomes).tolist(), np.transpose(means).tolist(), strict=True)
        for outcome_row, mean_row in rows:
            yield Round(arms, outcome_row, mean_row, mean_row[best])

    scale = float(np.sqrt(np.square(outcomes).mean(axis=1).max()))
    return Environment("loss", arms, Hints(moment=2, scale=scale), play())


def _traces(path: Path) -> dict[str, list[float]]:
    traces = defaultdict(list)
    for row in File(path).rows(["arm", _LATENCY, _FAILED_CALLS.column]):
        if row.text("arm").endswith("_13b") and not _FAILED_CALLS.happened(row):
            traces[row.text("arm")].append(row.number(_LATENCY))
    return traces

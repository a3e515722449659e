"""FTPL's regret grows like T β^(1 − 1/α) when a share β of the reports is an adversary's."""

import math
from statistics import fmean

import numpy as np

from benchmarks.papers.k_armed import FTPL_THEORY, coin_flips, k_armed_regret
from benchmarks.papers.lab import Lab
from benchmarks.papers.report import Chart, Report, Table, mean_and_error
from longarm.learners.ftpl_schedule import Schedule
from longarm_simulator.environments.base import Hints
from longarm_simulator.environments.synthetic import Array, happens

SHARES = (0.0, 0.001, 0.01, 0.03, 0.1)
GAPS = (0.1, 0.2, 0.4)


def measure(lab: Lab) -> Report:
    rounds = lab.rounds(12_000)
    cases = [(share, gap, rounds) for share in SHARES for gap in GAPS]
    runs = lab.run("Contamination", _trial, cases, lab.seeds(6))
    lines = {f"gap {gap}": [fmean(runs[share, gap, rounds]) for share in SHARES] for gap in GAPS}
    lines["T √β"] = [rounds * math.sqrt(share) for share in SHARES]
    rows = [
        [f"{share:g}", *(mean_and_error(runs[share, gap, rounds]) for gap in GAPS), f"{term:,.0f}"]
        for share, term in zip(SHARES, lines["T √β"], strict=True)
    ]
    table = Table(f"Regret at T = {rounds:,}", ["β", *lines], rows)
    return Report([table], [Chart("Contamination", "β", "regret", SHARES, lines)])


def _trial(share: float, gap: float, rounds: int, seed: int) -> float:
    # The most harmful false loss is the largest one that is not skipped.
    false_loss = 0.999 * Schedule(2, rounds, 2.0, share).threshold * np.array([1, -1])

    def noise(means: Array, rng: np.random.Generator) -> Array:
        return np.where(happens(share, means, rng), false_loss, coin_flips(means, rng))

    hints = Hints(moment=2, scale=1, contamination=share)
    return k_armed_regret(FTPL_THEORY, "loss", [0.3, 0.3 + gap], noise, hints, rounds, seed).total

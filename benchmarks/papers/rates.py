"""FTPL's regret grows like T^(1/α) on the hard instances of appendix B.4.2, under B.4.1's bound."""

import math
from itertools import product
from statistics import fmean

import numpy as np

from benchmarks.papers.k_armed import FTPL_THEORY, k_armed_regret
from benchmarks.papers.lab import Lab
from benchmarks.papers.report import Chart, Report, Table, log_log_slope, mean_and_error
from longarm_simulator.environments.base import Hints
from longarm_simulator.environments.synthetic import Array, happens

ARMS = 4
MOMENTS = (1.2, 1.5, 2.0)
# The appendix's one non-zero outcome is past the skipping threshold. More frequent ones are not.
INSTANCES = {"The appendix's": 1, "Outcomes 100 times as frequent": 100}


def measure(lab: Lab) -> Report:
    horizons = [lab.rounds(rounds) for rounds in (600, 2_400, 9_600)]
    cases = product(INSTANCES.values(), MOMENTS, horizons)
    runs = lab.run("FTPL's rates", _trial, cases, lab.seeds(6))
    rows, charts = [], []
    for name, frequency in INSTANCES.items():
        lines = {}
        for moment in MOMENTS:
            regrets = [fmean(regret for regret, _ in runs[frequency, moment, t]) for t in horizons]
            longest, uniform = zip(*runs[frequency, moment, horizons[-1]], strict=True)
            bound = _bound(moment, horizons[-1])
            slopes = f"{1 / moment:.2f}", log_log_slope(horizons, regrets)
            figures = mean_and_error(longest), f"{uniform[0]:,.0f}", f"{bound:,.0f}"
            rows.append([name, f"{moment:g}", *slopes, *figures])
            lines[f"α = {moment:g}"] = regrets
        charts.append(Chart(name, "horizon", "regret", horizons, lines, logarithmic=True))
    header = ["Instance", "α", "1/α", "Slope", "Regret", "Uniform", "Bound"]
    return Report([Table(f"Slopes, and regret at T = {horizons[-1]:,}", header, rows)], charts)


def _trial(frequency: int, moment: float, rounds: int, seed: int) -> tuple[float, float]:
    """A reward of 1/γ, with probability γ^α/2 for the best arm and 0.3 γ^α for the others."""
    probability = min(frequency * (ARMS - 1) / rounds, 1.0)
    size = math.pow(probability, -1 / moment)

    def noise(means: Array, rng: np.random.Generator) -> Array:
        return size * happens(means / size, means, rng)

    means = [share * probability * size for share in [0.5] + [0.3] * (ARMS - 1)]
    regret = k_armed_regret(FTPL_THEORY, "reward", means, noise, Hints(moment, 1.0), rounds, seed)
    return regret.total, regret.uniform_total


def _bound(moment: float, rounds: int) -> float:
    """The sum of appendix B.4.1's four terms, at σ = 1."""
    return (4 + 8 * math.sqrt(math.log(ARMS))) * ARMS * math.pow(rounds / ARMS, 1 / moment)

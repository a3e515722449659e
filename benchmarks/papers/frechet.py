"""Does FTPL's regret grow like √(KT ln K) under Laplace noise, and like √(KT) under Fréchet's?"""

import math
from collections.abc import Sequence
from itertools import product
from statistics import fmean, stdev

import numpy as np

from benchmarks.baselines.perturbed_leader import PerturbedLeader
from benchmarks.papers.k_armed import coin_flips
from benchmarks.papers.lab import Case, Lab
from benchmarks.papers.report import Report, Table, log_log_slope
from benchmarks.play import play
from longarm_simulator.environments.base import Hints
from longarm_simulator.environments.synthetic import steady, synthetic

NOISES = {"Laplace": PerturbedLeader.laplace, "Fréchet": PerturbedLeader.frechet}
# By the number of arms. Runs with few are cheap, and vary more.
SEEDS = {2: 240, 8: 60, 32: 18, 128: 6}
GAPS = (0.2, 0.4, 0.8)
MULTIPLIERS = (1, 2, 4, 8, 16)

_ROUNDS_AN_ARM = 100
_QUICK_ROUNDS_AN_ARM = 2
_FIRST_TUNING_SEED = 1_000


def measure(lab: Lab) -> Report:
    length = _QUICK_ROUNDS_AN_ARM if lab.quick else _ROUNDS_AN_ARM
    worst: dict[str, list[list[float]]] = {}
    chosen: dict[str, list[str]] = {}
    for noise, (arms, seeds) in product(NOISES, SEEDS.items()):
        world = (noise, arms, length * arms)
        tuning = lab.seeds(seeds // 3, first=_FIRST_TUNING_SEED)
        tried = {each: fmean(_worst(lab, world, each, tuning)) for each in MULTIPLIERS}
        best = min(tried, key=tried.__getitem__)
        chosen.setdefault(noise, []).append(str(best))
        for name, multiplier in ((f"{noise}, untuned", 1), (f"{noise}, tuned", best)):
            worst.setdefault(name, []).append(_worst(lab, world, multiplier, lab.seeds(seeds)))
    rows = [
        [name, *map(_figure, cells), log_log_slope(list(SEEDS), list(map(fmean, cells)))]
        for name, cells in worst.items()
    ]
    roots = [math.sqrt(math.log(arms)) for arms in SEEDS]
    rows.append(["√ln K", *(f"{root:.2f}" for root in roots), log_log_slope(list(SEEDS), roots)])
    header = ["Learner", *(f"K = {arms}" for arms in SEEDS)]
    return Report(
        [
            Table(f"Regret / √(KT) at the worst gap, T = {length} K", [*header, "Slope"], rows),
            Table("Rate multipliers", header, [[name, *row] for name, row in chosen.items()]),
        ]
    )


def _worst(lab: Lab, world: Case, multiplier: float, seeds: range) -> list[float]:
    """The runs at the gap that costs most on average."""
    cases = [(*world, multiplier, gap) for gap in GAPS]
    label = f"{world[0]}, K = {world[1]}"
    return max(lab.run(label, scaled_regret, cases, seeds).values(), key=fmean)


def scaled_regret(
    noise: str, arms: int, rounds: int, multiplier: float, gap: float, seed: int
) -> float:
    """Losses are 0 or 1. One arm's mean is below ½, and all the others' as far above."""
    means = steady(np.array([0.5 - gap / 2] + [0.5 + gap / 2] * (arms - 1)))
    scenario = synthetic("", "", "loss", means, coin_flips, Hints(moment=2, scale=1.0))
    environment = scenario.build(rounds, np.random.default_rng(seed))
    learner = NOISES[noise]([arm.name for arm in environment.arms], rounds, multiplier)
    return play(learner, environment, seed).total / math.sqrt(arms * rounds)


def _figure(values: Sequence[float]) -> str:
    return f"{fmean(values):.2f} ± {stdev(values) / math.sqrt(len(values)):.2f}"

"""How often each tuning of FTPL ends on the worse of two arms whose means are 0.9 and 0.5."""

from scipy import stats

from benchmarks.papers.k_armed import (
    FTPL_PRACTICAL,
    FTPL_THEORY,
    coin_flips,
    k_armed_regret,
    private_coin_flips,
)
from benchmarks.papers.lab import Lab
from benchmarks.papers.report import Report, Table
from longarm_simulator.environments.base import Hints, Objective
from longarm_simulator.environments.synthetic import NoiseModel

OUTCOMES: dict[str, tuple[Objective, NoiseModel, Hints]] = {
    "Losses in [0, 1]": ("loss", coin_flips, Hints(moment=2, scale=1)),
    "Rewards in [0, 1]": ("reward", coin_flips, Hints(moment=2, scale=1)),
    "Losses with Laplace noise": ("loss", *private_coin_flips(epsilon=1.0)),
}
# Only negative losses cause the fault. To show a rate under 1% takes at least 300 runs with them.
RUNS = {FTPL_THEORY: (20, 50, 50), FTPL_PRACTICAL: (20, 150, 150)}


def measure(lab: Lab) -> Report:
    rounds, rows = lab.rounds(20_000), []
    for learner, counts in RUNS.items():
        samples: list[list[bool]] = []
        for outcomes, count in zip(OUTCOMES, counts, strict=True):
            case = (learner, outcomes, rounds)
            samples += lab.run(
                f"{learner}: {outcomes}", locks_in, [case], lab.seeds(count)
            ).values()
        pooled = samples[1] + samples[2]
        limit = stats.binomtest(sum(pooled), len(pooled), alternative="less").proportion_ci().high
        rows.append([learner, *(f"{sum(runs)} of {len(runs)}" for runs in samples), f"{limit:.2%}"])
    header = ["Learner", *OUTCOMES, "The last two, 95% upper limit"]
    return Report([Table(f"Runs that end on the worse arm at T = {rounds:,}", header, rows)])


def locks_in(learner: str, outcomes: str, rounds: int, seed: int) -> bool:
    """Whether the worse arm took most of the run's last twentieth."""
    objective, noise, hints = OUTCOMES[outcomes]
    means = sorted([0.5, 0.9], reverse=objective == "reward")
    curve = k_armed_regret(learner, objective, means, noise, hints, rounds, seed).curve()
    last = rounds // 20
    return bool(curve[-1] - curve[-1 - last] > 0.4 * last / 2)

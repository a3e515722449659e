"""Plays a named K-armed learner on arms whose outcomes follow a formula."""

from collections.abc import Callable, Sequence
from dataclasses import asdict

import numpy as np

from benchmarks.baselines.exp3 import Exp3, TossouDimitrakakis
from benchmarks.baselines.htinf import Htinf
from benchmarks.baselines.log_barrier import THEORY_RATE, LogBarrier
from benchmarks.play import play
from longarm.learners.base import Learner
from longarm.learners.ftpl import FtplSettings
from longarm.learners.uniform import Uniform
from longarm_simulator.environments.base import Hints, Objective
from longarm_simulator.environments.synthetic import Array, NoiseModel, happens, steady, synthetic
from longarm_simulator.regret import Regret

FTPL_THEORY = "FTPL, theory"
FTPL_PRACTICAL = "FTPL, practical"
UNIFORM = "Uniform"


def k_armed_regret(
    learner: str,
    objective: Objective,
    means: Sequence[float],
    noise: NoiseModel,
    hints: Hints,
    rounds: int,
    seed: int,
    epsilon: float = 1.0,
) -> Regret:
    """`means` starts with the best arm's. Only the private learners are told `epsilon`."""
    scenario = synthetic("", "", objective, steady(np.array(means)), noise, hints)
    environment = scenario.build(rounds, np.random.default_rng(seed))
    arms, moment, scale = [arm.name for arm in environment.arms], hints.moment, hints.scale
    builders: dict[str, Callable[[], Learner]] = {
        FTPL_THEORY: FtplSettings(horizon=rounds, tuning="theory", **asdict(hints)).build,
        FTPL_PRACTICAL: FtplSettings(horizon=rounds, **asdict(hints)).build,
        "HTINF": lambda: Htinf(arms, moment, scale),
        "Log-barrier, η = 1/162": lambda: LogBarrier(arms, rounds, moment, scale, THEORY_RATE),
        "Log-barrier, η = 1": lambda: LogBarrier(arms, rounds, moment, scale, rate=1.0),
        "EXP3": lambda: Exp3.plain(arms, rounds),
        "Agarwal–Singh": lambda: Exp3.agarwal_singh(arms, rounds, epsilon),
        "Tossou–Dimitrakakis": lambda: TossouDimitrakakis(arms, rounds, epsilon),
        UNIFORM: Uniform,
    }
    return play(builders[learner](), environment, seed)


def coin_flips(means: Array, rng: np.random.Generator) -> Array:
    return happens(means, means, rng)


def private_coin_flips(epsilon: float) -> tuple[NoiseModel, Hints]:
    """Outcomes of 0 or 1 under the Laplace mechanism, and appendix D's moment, for ε ≤ 1."""

    def noise(means: Array, rng: np.random.Generator) -> Array:
        return coin_flips(means, rng) + rng.laplace(0, 1 / epsilon, means.shape)

    return noise, Hints(moment=2, scale=3**0.5 / epsilon)

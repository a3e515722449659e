import math

import numpy as np
import pytest
from scipy import optimize

from benchmarks.play import play
from longarm.learners.base import Treatment
from longarm.learners.hvt_schedule import HvtSchedule
from longarm.learners.hvt_ucb import HvtUcbSettings
from longarm.learners.linucb import LinUcbSettings
from longarm.learners.offers import Arm, Offer
from longarm.learners.outcomes import Outcome
from longarm.learners.player import Player
from longarm_simulator.environments.linear import GAUSSIAN, PARETO, LinearWorld, student
from tests.learners.driving import SEED, drive, noisy, share

ORTHOGONAL = [Arm("a", [1.0, 0.0]), Arm("b", [0.0, 1.0])]


def hvt_ucb(**settings):
    return Player(HvtUcbSettings(**settings).build(), seed=b"test")


def teach(player, vector, reward, scale=None):
    return player.learn(Outcome(player.choose(Offer([Arm("a", list(vector))])), -reward, scale))


def regret(settings, world, rounds=1_500, seeds=3):
    return sum(
        play(settings.build(), world.build(rounds, np.random.default_rng(seed)), seed).total
        for seed in range(SEED, SEED + seeds)
    )


@pytest.mark.parametrize(
    ("moment", "threshold", "radius"), [(1.99, 1.4425, 5091.96), (2, 1.4464, 4981.74)]
)
def test_known_values(moment, threshold, radius):
    schedule = HvtSchedule(2, 18_000, moment, max_feature_norm=1, max_coefficient_norm=1)
    assert schedule.log_confidence == pytest.approx(32.167, abs=5e-4)
    assert schedule.log_volume == pytest.approx(33.647, abs=5e-4)
    assert schedule.threshold(1) == pytest.approx(threshold, abs=5e-5)
    assert schedule.radius(17_999) == pytest.approx(radius, abs=5e-3)


def test_theory_follows_the_papers_formulas_step_by_step():
    rng, schedule = np.random.default_rng(0), HvtSchedule(3, 200, 1.5, 1, 0.2)
    player = hvt_ucb(horizon=200, moment=1.5, scale=1.0, tuning="theory", max_coefficient_norm=0.2)
    theta, v, treatments, projections = np.zeros(3), 3 * np.eye(3), set(), 0
    for t in range(1, 201):
        x, r, nu = rng.uniform(-0.5, 0.5, 3), 1e3 * rng.standard_cauchy(), rng.uniform(0, 40)
        treatments.add(teach(player, x, r, nu))
        n, tau = math.sqrt(x @ np.linalg.solve(v, x)), schedule.threshold(t)
        sigma = max(nu, 200**-0.5, n * math.sqrt(2 * schedule.radius(t - 1) / (tau * 2)))
        w = n / (2 * sigma)
        tau *= math.sqrt(1 + w**2) / w
        v += np.outer(x, x) / (4 * sigma**2)
        theta = theta + np.linalg.solve(v, x) * np.clip((r - x @ theta) / sigma, -tau, tau) / sigma
        if np.linalg.norm(theta) > 0.2:

            def shrunk(rho, v=v, u=theta):
                return np.linalg.solve(v + rho * np.eye(3), v @ u)

            theta = shrunk(optimize.brentq(lambda rho: np.linalg.norm(shrunk(rho)) - 0.2, 0, 1e9))
            projections += 1
        assert player.policy.learner.ellipsoid.centre == pytest.approx(theta, abs=1e-9)
    assert treatments == {Treatment.USED, Treatment.CLIPPED}
    assert 0 < projections < 200


@pytest.mark.parametrize("tuning", ["theory", "practical"])
def test_an_outcome_reported_as_noisy_counts_for_less(tuning):
    moves = []
    for scale in (1.0, 1e4):
        player = hvt_ucb(scale=1.0, tuning=tuning)
        teach(player, [1.0], reward=0.5, scale=scale)
        moves.append(player.policy.learner.ellipsoid.centre[0])
    assert moves[0] > 100 * moves[1] > 0


@pytest.mark.statistical
@pytest.mark.thorough
def test_practical_halves_linucbs_regret_under_heavy_tails():
    world = LinearWorld(student(1.3, moment=1.2), dimension=5, arms=8, offers="new")
    scale = world.tail.hints.scale
    rival = regret(LinUcbSettings(scale=scale, exploration=0.1), world)
    assert regret(HvtUcbSettings(scale=scale), world) < 0.5 * rival


@pytest.mark.statistical
@pytest.mark.thorough
def test_practical_keeps_up_with_linucb_under_gaussian_noise():
    world = LinearWorld(GAUSSIAN, dimension=5, arms=8, offers="new")
    rival = regret(LinUcbSettings(exploration=0.1), world)
    assert regret(HvtUcbSettings(scale=1.0), world) < 1.5 * rival


@pytest.mark.statistical
@pytest.mark.thorough
def test_practical_is_not_bent_by_skewed_noise():
    world = LinearWorld(PARETO, dimension=4, arms=10)
    uniform = 3 * 1_500 * 0.7
    assert regret(HvtUcbSettings(scale=PARETO.hints.scale), world) < 0.15 * uniform


@pytest.mark.statistical
@pytest.mark.parametrize(("offset", "scale"), [(20, 1.0), (-20, 1.0), (0, 30.0), (0, 0.03)])
def test_practical_forgives_an_offset_or_a_misjudged_scale(offset, scale):
    loss_of = noisy({"a": offset + 0.5, "b": offset}, spread=1)
    assert share(drive(hvt_ucb(scale=scale), ORTHOGONAL, loss_of, 600)[-200:], "b") > 0.85


@pytest.mark.thorough
@pytest.mark.statistical
def test_practical_sees_rare_rewards():
    rng, rates = np.random.default_rng(SEED), {"a": 0.01, "b": 0.06}
    played = drive(hvt_ucb(scale=0.2), ORTHOGONAL, lambda arm: -(rng.random() < rates[arm]), 2_500)
    assert share(played[-500:], "b") > 0.85


def test_practical_keeps_to_a_stated_bound_on_the_coefficients():
    player = hvt_ucb(scale=1.0, max_coefficient_norm=0.5)
    for sign in (1, -1) * 20:
        teach(player, [sign], reward=10 + 3 * sign)
    assert player.policy.learner.ellipsoid.centre[0] == pytest.approx(0.5)

"""Each baseline's estimate, worked out a second way. The shared learner checks cover the rest."""

import math

import numpy as np
import pytest
from scipy import integrate, optimize, special, stats

from benchmarks.baselines.crtm_crmm import Crmm, Crtm
from benchmarks.baselines.exp3 import TossouDimitrakakis
from benchmarks.baselines.fixed_arms import normalised_powers
from benchmarks.baselines.frechet_leader import frechet_probabilities
from benchmarks.baselines.heavy_oful import HeavyOful
from benchmarks.baselines.htinf import Htinf
from benchmarks.baselines.linear_baseline import LinearProblem
from benchmarks.baselines.log_barrier import LogBarrier
from benchmarks.baselines.menu import Menu
from benchmarks.baselines.perturbed_leader import PerturbedLeader
from benchmarks.baselines.tofu import Tofu
from longarm.learners.base import Treatment
from longarm.learners.offers import Arm, Offer
from longarm.learners.outcomes import Outcome
from longarm.learners.player import Player

PROBLEM = LinearProblem(horizon=100, moment=1.5, scale=1.0)
OFFER = Offer([Arm("a"), Arm("b")])


def teach(learner, vectors, rewards):
    player = Player(learner, seed=b"test")
    return [
        player.learn(Outcome(player.choose(Offer([Arm("a", list(vector))])), -reward))
        for vector, reward in zip(vectors, rewards, strict=True)
    ]


def sample(size):
    rng = np.random.default_rng(0)
    vectors = rng.uniform(-0.7, 0.7, (100, 2))
    return vectors, vectors @ [size, -size] + 300 * rng.standard_cauchy(100)


@pytest.mark.parametrize(("size", "on_boundary"), [(0, False), (2_000, True)])
def test_heavy_oful_minimises_the_huber_loss_over_the_ball(size, on_boundary):
    learner = HeavyOful(LinearProblem(horizon=100, moment=1.5, scale=100.0))
    vectors, rewards = sample(size)
    teach(learner, [[0.5, 0.5], [0.5, 0.5], *vectors], [2e5, -2e5, *rewards])
    *vectors, rewards, limits = learner.history.columns
    assert np.any(np.abs(rewards) > 2 * limits)
    solved = optimize.minimize(
        lambda theta: theta @ theta + special.huber(limits, rewards - theta @ vectors).sum(),
        np.zeros(2),
        jac=lambda theta: 2 * theta - vectors @ np.clip(rewards - theta @ vectors, -limits, limits),
        constraints={"type": "ineq", "fun": lambda theta: 1 - theta @ theta},
        options={"ftol": 1e-9},
    )
    assert learner.ellipsoid.centre == pytest.approx(solved.x, abs=1e-3)
    assert (np.linalg.norm(solved.x) > 0.999) == on_boundary


def test_tofu_is_ridge_regression_without_the_outlier():
    vectors, _ = sample(0)
    rewards = vectors @ [0.3, -0.2]
    learner = Tofu(PROBLEM)
    teach(learner, vectors, [1e6, *rewards[1:]])
    ridge = np.linalg.solve(np.eye(2) + vectors.T @ vectors, vectors[1:].T @ rewards[1:])
    assert learner.ellipsoid.centre == pytest.approx(ridge)


def test_crtm_truncates_a_reward_past_its_limit_to_0():
    log_confidence, volume = math.log(4 * 100 * 800), math.log(1 + 100 / 2)
    limit = 4 * log_confidence ** (-2 / 3) * math.sqrt(volume) * 100 ** (1 / 6)
    assert teach(Crtm(PROBLEM), [[1.0]], [0.99 * limit]) == [Treatment.USED]
    learner = Crtm(PROBLEM)
    assert teach(learner, [[1.0]], [1.01 * limit]) == [Treatment.SKIPPED]
    assert learner.ellipsoid.centre == [0]
    squared = 896 * 4 * log_confidence ** (2 / 3) * 100 ** (1 / 3) * volume + 2 + 48 * volume
    assert learner.radius(learner.ellipsoid) == pytest.approx(math.sqrt(squared))


@pytest.mark.parametrize(("build", "repeats", "gain"), [(Menu, 295, 1 / 2), (Crmm, 203, 2 / 3)])
def test_a_median_learns_once_an_epoch_and_ignores_a_minority(build, repeats, gain):
    learner = build(PROBLEM)
    teach(learner, [[1.0]] * (repeats - 1), [1e6] * 90 + [0.6] * (repeats - 91))
    assert learner.ellipsoid.centre == [0]
    teach(learner, [[1.0]], [0.6])
    assert learner.ellipsoid.centre == pytest.approx([0.6 * gain])


@pytest.mark.parametrize("power", [1, 2, 6])
def test_normalised_powers_share_one_shift(power):
    values = np.array([-3.0, -2.5, 0.0, 40.0])
    probabilities = np.array(normalised_powers(values.tolist(), power))
    assert probabilities.sum() == pytest.approx(1)
    assert np.ptp(probabilities ** (-1 / power) - values) < 1e-9


@pytest.mark.parametrize(
    ("build", "limit"),
    [
        (lambda: Htinf("ab", moment=2, scale=3), (1 - 2 ** (-1 / 3)) * 3 * math.sqrt(0.5)),
        (lambda: LogBarrier("ab", 200, moment=2, scale=3, rate=0.1), 30),
        (lambda: TossouDimitrakakis("ab", 200, epsilon=0.5), 1 + 2 * math.log(200)),
    ],
    ids=["htinf", "log-barrier", "tossou-dimitrakakis"],
)
def test_a_loss_is_skipped_just_past_the_threshold(build, limit):
    for loss, treatment in ((0.99 * limit, Treatment.USED), (1.01 * limit, Treatment.SKIPPED)):
        player = Player(build(), seed=b"test")
        assert player.learn(Outcome(player.choose(OFFER), loss)) is treatment


@pytest.mark.parametrize("totals", [[0, 1], [5, 2, 2, 300], [0] + [9] * 127])
def test_frechet_chances_are_those_of_the_perturbed_leader(totals):
    first, *others = totals

    def leads(noise):
        rivals = np.maximum(noise - first + np.array(others), 1e-9)
        return 2 * noise**-3 * math.exp(-(noise**-2) - np.sum(rivals**-2.0))

    exact, _ = integrate.quad(leads, first - min(totals), np.inf)
    assert frechet_probabilities(totals)[0] == pytest.approx(exact, rel=1e-3)


def test_a_perturbed_leader_weights_a_loss_and_skips_a_large_one():
    player = Player(PerturbedLeader.frechet(["a", "b"], horizon=100), seed=b"test")
    choice = player.choose(OFFER)
    assert player.learn(Outcome(choice, 7.1)) == Treatment.SKIPPED
    assert player.learn(Outcome(choice, 7.0)) == Treatment.USED
    own, other = stats.invweibull(2).rvs((2, 100_000), random_state=0)
    drawn = np.mean(0.1 * 7.0 / 0.5 - own < -other)
    assert player.choose(OFFER).probabilities[choice.index] == pytest.approx(drawn, abs=0.005)

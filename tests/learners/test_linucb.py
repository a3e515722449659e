import numpy as np
import pytest

from longarm.learners.linucb import LinUcbSettings
from longarm.learners.offers import Arm, Offer
from longarm.learners.outcomes import Outcome
from longarm.learners.player import Player


def test_it_is_ridge_regression_with_ofuls_radius():
    rng = np.random.default_rng(0)
    vectors, rewards = rng.choice([-0.5, 0.5], (50, 4)), rng.normal(size=50)
    learner = LinUcbSettings(scale=2.0, max_coefficient_norm=3.0).build()
    player = Player(learner, seed=b"test")
    for vector, reward in zip(vectors.tolist(), rewards.tolist(), strict=True):
        player.learn(Outcome(player.choose(Offer([Arm("a", vector)])), -reward))
    ridge = np.linalg.solve(np.eye(4) + vectors.T @ vectors, vectors.T @ rewards)
    assert learner.ellipsoid.centre == pytest.approx(ridge)
    radius = 3 + 2 * np.sqrt(2 * np.log(20) + 4 * np.log(1 + 50 / 4))
    assert learner.radius(learner.ellipsoid) == pytest.approx(radius)

import numpy as np
import pytest
from scipy import stats

from longarm.learners.offers import Arm, Choice, Offer
from longarm.learners.outcomes import Outcome
from longarm.learners.player import Player
from longarm.learners.thompson import WARM_UP, ThompsonSettings
from tests.learners.driving import drive, noisy

OFFER = Offer([Arm("a"), Arm("b")])


def taught(*losses_by_arm):
    player = Player(ThompsonSettings().build(), seed=b"test")
    for index, losses in enumerate(losses_by_arm):
        for loss in losses:
            player.learn(Outcome(Choice(OFFER, [0.5, 0.5], index), loss))
    return player


def test_on_average_the_probabilities_are_the_posteriors():
    rng = np.random.default_rng(0)
    a, b = 1e9 + rng.normal(0, 1, 150), 1e9 + rng.normal(0.1, 3, 400)
    player, probabilities = taught(a.tolist(), b.tolist()), []
    for _ in range(200):
        player.policy.updates += 1
        probabilities.append(player.choose(OFFER).probabilities[0])
    expected = stats.norm.cdf((b.mean() - a.mean()) / np.hypot(stats.sem(a), stats.sem(b)))
    assert 0.1 < expected < 0.9
    assert np.mean(probabilities) == pytest.approx(expected, abs=0.012)


def test_arms_that_never_differ_share_the_traffic():
    probabilities = taught([5.0] * WARM_UP, [5.0] * WARM_UP).choose(OFFER).probabilities
    assert probabilities == pytest.approx([0.5, 0.5], abs=0.15)


def test_an_arm_is_judged_only_after_its_warm_up():
    assert taught([0.0] * WARM_UP, [9.0] * (WARM_UP - 1)).choose(OFFER).probabilities[1] > 0.99
    assert taught([0.0] * WARM_UP, [9.0] * WARM_UP).choose(OFFER).probabilities[1] == 0


def test_an_arm_that_never_reports_ends_with_no_more_than_an_even_share():
    player = taught()
    drive(player, OFFER.arms[:1], noisy({"a": 1.0}), 2 * WARM_UP)
    assert player.choose(OFFER).probabilities == [0.5, 0.5]

"""Faults that users of other bandit systems met, tried on every served learner they can touch."""

import math

import pytest

from longarm.learners.offers import Offer
from longarm.learners.outcomes import Outcome
from tests.learners.driving import drive, noisy, restarted, share
from tests.learners.subjects import PRACTICAL, SERVED, each

# A learner sees a reward of 1 − x as the loss x − 1.
as_losses_and_rewards = pytest.mark.parametrize("shift", [0, -1], ids=["losses", "rewards"])


def shifted(shift, **means):
    return noisy({name: mean + shift for name, mean in means.items()}, spread=0.1)


@pytest.mark.thorough
@each(SERVED)
@as_losses_and_rewards
def test_one_sided_identical_and_missing_histories_survive_a_restart(subject, shift):
    player, arms = subject.player(), subject.arms()
    for rounds in (0, 1, 250):
        drive(player, arms[:2], {"a": shift, "b": shift + 1.0}.get, rounds)
        probabilities = restarted(subject, player).choose(Offer(arms)).probabilities
        assert math.fsum(probabilities) == pytest.approx(1)
        assert min(probabilities) >= 0


@pytest.mark.thorough
@pytest.mark.statistical
@each(PRACTICAL)
@pytest.mark.parametrize(("context", "shift"), [(None, 0), ({}, -1)])
def test_the_third_arm_wins_without_a_context(subject, context, shift):
    player, arms = subject.player(), subject.arms()
    played = drive(player, arms, shifted(shift, a=0.9, b=0.7, c=0.1), 900, context)
    assert share(played[-300:], "c") > 0.7


@pytest.mark.thorough
@each(SERVED)
@as_losses_and_rewards
def test_the_worst_arm_is_certain_when_it_alone_is_offered(subject, shift):
    player, arms = subject.player(), subject.arms()
    drive(player, arms, shifted(shift, a=0.9, b=0.5, c=0.1), 350)
    assert list(player.choose(Offer(arms[:1])).probabilities) == [1]


@pytest.mark.thorough
@pytest.mark.statistical
@each(PRACTICAL)
@pytest.mark.parametrize(("shift", "default"), [(0, 30_000.0), (-1, 0.0)])
def test_dead_arms_lose_their_share(subject, shift, default):
    player, arms, loss_of = subject.player(), subject.arms(), shifted(shift, c=0.3)
    played = []
    for _ in range(900):
        choice = player.choose(Offer(arms))
        dead = choice.arm.name != "c"
        player.learn(Outcome(choice, default if dead else loss_of("c"), defaulted=dead))
        played.append(choice.arm.name)
    assert share(played[-300:], "c") > 0.8


@pytest.mark.statistical
@pytest.mark.thorough
@each(PRACTICAL)
@as_losses_and_rewards
def test_a_bad_arm_that_is_seldom_offered_is_avoided(subject, shift):
    player, arms = subject.player(), subject.arms()
    loss_of = shifted(shift, a=0.1, b=0.1, c=0.9)
    played = []
    for _ in range(350):
        drive(player, arms[1:2], loss_of, 19)
        played += drive(player, arms[1:], loss_of, 1)
    assert share(played[-100:], "c") < 0.35  # uniform play gives 0.5, and the fault gives nearly 1


@pytest.mark.statistical
@pytest.mark.thorough
@each(PRACTICAL)
@as_losses_and_rewards
@pytest.mark.parametrize(("mean", "wins"), [(0.1, True), (0.9, False)], ids=["good", "bad"])
def test_an_arm_added_late_is_tried_and_judged_on_its_merits(subject, shift, mean, wins):
    player, arms = subject.player(), subject.arms()
    loss_of = shifted(shift, a=0.5, c=mean)
    drive(player, arms[:1], loss_of, 600)
    played = drive(player, arms[::2], loss_of, 700)
    assert "c" in played
    assert share(played[-200:], "c" if wins else "a") > 0.75

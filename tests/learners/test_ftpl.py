import math

import numpy as np
import pytest
from scipy import stats

from longarm.learners.base import Treatment, UnsuitableError
from longarm.learners.ftpl import FtplSettings
from longarm.learners.offers import Arm, Choice, Offer
from longarm.learners.outcomes import Outcome
from longarm.learners.player import Player
from longarm.learners.randomness import seed_from
from tests.learners.driving import SEED, drive, noisy, share

ARMS = [Arm("a"), Arm("b")]


def ftpl(seed=0, scale=1.0, **settings):
    return Player(FtplSettings(scale=scale, **settings).build(), seed_from(SEED + seed))


def literal_algorithm_1(losses, moment, rng):
    """The paper's pseudo-code, loop and all, at a scale of 1. Returns plays and final totals."""
    rounds, arms = losses.shape
    rate = arms ** (1 / moment - 1) * rounds ** (-1 / moment) * math.sqrt(math.log(arms))
    totals, movement, played = np.zeros(arms), 0.0, []

    def perturbed_leader():
        return int(np.argmin(totals + rng.laplace(0, 1 / rate, arms)))

    for row in losses:
        played.append(arm := perturbed_leader())
        if abs(row[arm]) > (rounds / arms) ** (1 / moment):
            continue
        least_probability = math.exp(-rate * movement) / arms
        cap = max(
            rounds ** (1 - 1 / moment) * arms ** (1 / moment) / math.e,
            (1 - 1 / moment) * math.log(arms / rounds) / math.log1p(-least_probability),
        )
        count = 0
        while count <= cap - 1:
            count += 1
            if perturbed_leader() == arm:
                break
        totals[arm] += count * row[arm]
        movement += abs(count * row[arm])
    return played, totals


@pytest.mark.statistical
@pytest.mark.thorough
def test_theory_has_the_law_of_the_literal_algorithm():
    """Six two-sample tests at 0.001 each: with other seeds, at most 0.6% false alarms."""
    # Both terms of the cap bind here, and the loss of 9 is skipped.
    losses = np.array([[2.0, -1.5, 0.5], [1.0, -2.0, 9.0]] * 5)
    arms, rng = [Arm(name) for name in "012"], np.random.default_rng(SEED)
    literal, served = [], []
    for seed in range(1_200):
        played, totals = literal_algorithm_1(losses, 1.5, rng)
        literal.append([*np.bincount(played, minlength=3), *totals])
        player, rows = ftpl(seed, horizon=10, moment=1.5, tuning="theory"), iter(losses.tolist())
        played = drive(player, arms, lambda name, rows=rows: next(rows)[int(name)], 10)
        served.append([*map(played.count, "012"), *player.policy.learner.dump()["totals"].values()])
    assert stats.ks_2samp(literal, served, method="asymp").pvalue.min() > 0.001


def test_the_plain_weight_is_the_inverse_of_the_logged_probability():
    player = ftpl(scale=2.0, horizon=100, tuning="theory", weighting="plain")
    player.learn(Outcome(Choice(Offer(ARMS), [0.75, 0.25], 1), loss=3.0))
    assert player.policy.learner.dump()["totals"] == {"a": 0.0, "b": 6.0}


@pytest.mark.parametrize(
    ("tuning", "defaulted", "treatment"),
    [
        ("theory", True, Treatment.SKIPPED),
        ("practical", False, Treatment.SKIPPED),
        ("practical", True, Treatment.CLIPPED),
    ],
)
def test_only_practical_tuning_learns_from_a_huge_default(tuning, defaulted, treatment):
    player = ftpl(horizon=100, tuning=tuning)
    choice = player.choose(Offer(ARMS))
    assert player.learn(Outcome(choice, 1e6, defaulted=defaulted)) is treatment
    probability = player.choose(Offer(ARMS)).probabilities[choice.index]
    assert (probability < 0.49) == (treatment is Treatment.CLIPPED)


@pytest.mark.statistical
@pytest.mark.parametrize(("tuning", "wins"), [("theory", True), ("practical", False)])
def test_a_silent_arm_wins_only_in_theory_tuning(tuning, wins):
    player, arms = ftpl(tuning=tuning), [*ARMS, Arm("silent")]
    loss_of = noisy({"a": 0.7, "b": 0.9})
    for _ in range(1_500):
        choice = player.choose(Offer(arms))
        if choice.arm.name != "silent":
            player.learn(Outcome(choice, loss_of(choice.arm.name)))
    assert (player.choose(Offer(arms)).probabilities[2] > 0.5) == wins


def test_practical_tuning_keeps_a_floor_and_hedges_while_decisions_are_pending():
    player = ftpl(horizon=1_000)
    drive(player, ARMS, {"a": -1.0, "b": 1.0}.get, 999)
    assert player.choose(Offer(ARMS)).probabilities[1] == pytest.approx(
        math.sqrt(math.log(2) / 2_000), rel=0.01
    )
    assert player.choose(Offer(ARMS, pending=500_000)).probabilities[1] > 0.1


@pytest.mark.statistical
@pytest.mark.parametrize("tuning", ["theory", "practical"])
def test_it_keeps_learning_past_the_horizon(tuning):
    played = drive(ftpl(horizon=10, tuning=tuning), ARMS, noisy({"a": 0.9, "b": 0.5}), 1_500)
    assert share(played[-300:], "b") > 0.9


def test_units_do_not_matter():
    runs = [
        drive(ftpl(scale=unit), ARMS, noisy({"a": unit, "b": 0.0}, spread=unit), 300)
        for unit in (1.0, 1024.0)
    ]
    assert runs[0] == runs[1]


def test_a_scale_is_required():
    with pytest.raises(UnsuitableError, match="`scale` is required"):
        FtplSettings().build()

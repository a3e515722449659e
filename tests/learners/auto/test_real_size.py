"""Rare outcomes, small effects and long runs, against Thompson sampling on the same outcomes."""

from functools import partial
from statistics import fmean

import numpy as np
import pytest

from benchmarks.real_size import worlds
from benchmarks.real_size.players import Learner, Thompson
from benchmarks.real_size.runs import run
from longarm.learners.base import Treatment
from longarm.learners.offers import Arm, Choice, Offer
from longarm.learners.outcomes import Outcome
from tests.learners.auto.playing import ARMS, new_player
from tests.learners.driving import SEED, restarted
from tests.learners.subjects import SERVED


def taught(losses, arms=ARMS, contamination=0.0):
    """A learner that has seen these losses, of which each column is an arm's."""
    player, offer, even = new_player(contamination), Offer(arms), [1 / len(arms)] * len(arms)
    rows = (enumerate(row) for row in np.asarray(losses, float).tolist())
    player.learn_all([Outcome(Choice(offer, even, at), loss) for row in rows for at, loss in row])
    return player


def orders(rates, amounts, count=20_000, spread=1.0):
    """Each arm has exactly its rate of orders."""
    rng = np.random.default_rng(SEED)
    buys = rng.permuted(np.arange(count)[:, None] < np.multiply(rates, count), axis=0)
    return -1.0 * buys * amounts * rng.lognormal(0, spread, buys.shape)


def expected(player, arms=ARMS):
    return -np.array(player.policy.learner.expected_losses(Offer(arms)))


@pytest.mark.statistical
@pytest.mark.thorough
def test_amounts_that_are_alike_add_little_noise_to_revenue():
    losses = orders([0.03] * 8, 50, count=5_000)
    arms = [Arm(str(number)) for number in range(8)]
    assert expected(taught(losses, arms), arms).std() < 0.5 * losses.mean(axis=0).std()


@pytest.mark.statistical
def test_fewer_but_larger_orders_win():
    player = taught(orders([0.03, 0.036, 0.025], [50, 35, 100]))
    assert player.choose(Offer(ARMS)).probabilities[2] > 0.9


@pytest.mark.statistical
@pytest.mark.thorough
def test_a_false_order_counts_neither_as_an_amount_nor_as_a_purchase():
    losses = orders([0.05, 0.04, 0.04], 50, spread=0.3)
    losses[500::50, 1] = -50_000
    assert expected(taught(losses, contamination=0.01)).argmax() == 0


@pytest.mark.statistical
@pytest.mark.thorough
def test_one_huge_report_among_clicks_is_clipped_and_moves_no_traffic():
    clicks = orders([0.05, 0.03, 0.03], 1, count=5_000, spread=0)
    player, offer = taught(clicks), Offer(ARMS)
    assert player.learn(Outcome(Choice(offer, [1 / 3] * 3, 1), -1e9)) == Treatment.CLIPPED
    clicks[2_000, 1] = -1e9
    assert taught(clicks).choose(offer).probabilities[0] > 0.9


@pytest.mark.statistical
def test_outcomes_that_stop_being_mostly_zero_are_learned_as_they_are():
    latencies = np.random.default_rng(SEED).normal([100, 99, 100], 5, (4_000, 3))
    player = taught(np.vstack([np.zeros((40, 3)), latencies]))
    assert player.choose(Offer(ARMS)).probabilities[1] > 0.9


@pytest.mark.parametrize("size", [pytest.param(1, marks=pytest.mark.thorough), 37])
def test_batches_and_restarts_change_nothing_that_is_learned_of_revenue(size):
    [subject] = [one for one in SERVED if one.name == "auto"]
    arms = [Arm(str(price), {"price": price}) for price in (10, 20, 30)]
    rows = orders([0.2, 0.1, 0.1], [10, 20, 30], count=150).tolist()
    outcomes = [
        Outcome(Choice(Offer(arms), [1 / 3] * 3, at), row[at]) for row in rows for at in range(3)
    ]
    whole, cut = subject.player(), subject.player()
    whole.learn_all(outcomes)
    for start in range(0, len(outcomes), size):
        cut = restarted(subject, cut)
        cut.learn_all(outcomes[start : start + size])
    assert cut.choose(Offer(arms)).probabilities == whole.choose(Offer(arms)).probabilities


@pytest.mark.thorough
@pytest.mark.statistical
def test_a_combination_that_was_never_played_is_judged_by_its_levels():
    arms = [Arm(a + b, {"first": a, "second": b}) for a in "abc" for b in "xyz"]
    rates = np.add.outer([0.01, 0.02, 0.04], [0.0, 0.01, 0.03]).ravel()
    player = taught(orders(rates[:-1], 1, count=4_000, spread=0), arms[:-1])
    assert expected(player, arms) == pytest.approx(rates, abs=0.005)


@pytest.mark.statistical
@pytest.mark.thorough
def test_a_price_that_was_never_played_is_judged_by_its_neighbours():
    arms = [Arm(str(price), {"price": price}) for price in range(9)]
    rates = 0.2 - 0.01 * (np.arange(9) - 4) ** 2
    played = [0, 1, 2, 3, 5, 6, 7, 8]
    player = taught(orders(rates[played], 1, 4_000, spread=0), [arms[at] for at in played])
    assert expected(player, arms)[4] == pytest.approx(0.2, abs=0.025)


@pytest.mark.statistical
@pytest.mark.thorough
@pytest.mark.parametrize(
    "world",
    [worlds.page, partial(worlds.shop, spread=1.0), worlds.prices],
    ids=["page", "shop", "prices"],
)
def test_it_loses_little_more_than_thompson_sampling_and_usually_less(world):
    """The bound is over three standard errors above the usual ratio."""
    seeds = range(SEED, SEED + 12)
    ours, theirs = (
        fmean(run(world, kind, s).regret for s in seeds) for kind in (Learner, Thompson)
    )
    assert ours < 1.6 * theirs

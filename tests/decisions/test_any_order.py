"""The order in which reports come, and how they are batched, changes nothing that matters."""

import pickle
from random import Random
from statistics import fmean

import numpy as np
import pytest

from longarm.decisions.readers import deliveries
from longarm.learners.offers import Arm, Offer
from tests.support.api import serving
from tests.support.seeds import shifted
from tests.support.shop import Shop
from tests.support.stored import assert_learner_matches_log

RATES = {"a": 0.04, "b": 0.04, "c": 0.08, "d": 0.04}
AUTO = {"arms": list(RATES), "learner": {"kind": "auto"}}
ORDERS = {
    "shuffled": lambda arm, value, draw: draw.random(),
    "by arm, clicks first": lambda arm, value, draw: (arm, -value),
    "clicks first": lambda arm, value, draw: -value,
    "clicks last": lambda arm, value, draw: value,
}


def campaign(count=8_000, **settings):
    shop = Shop(**AUTO | settings)
    made, clicks = shop.play(count, lambda *_: None, batch=1_000), shop.clicks(**RATES)
    return shop, [(one, clicks(one, None)) for one in made]


def deliver(shop, outcomes, order, between=lambda: None):
    draw = Random(order)
    rows = sorted(outcomes, key=lambda row: ORDERS[order](row[0].arm, row[1], draw))
    while rows:
        size = draw.choice([1, 7, 300, 1_000]) if order == "shuffled" else 1_000
        shop.report_on(rows[:size])
        rows = rows[size:]
        between()


def results(report):
    counts = [(arm["learned"], round(arm["mean"], 9)) for arm in report["arms"]]
    return report["verdict"]["code"], report["verdict"]["arm"], counts


@pytest.mark.thorough
@pytest.mark.statistical
@pytest.mark.parametrize("feedback", [{}, {"default": 0, "window_seconds": 600}])
def test_every_order_gives_the_same_totals_verdict_and_choices(feedback):
    shop, outcomes = campaign(feedback=feedback)
    shop.report_on(outcomes)
    shop.now += 3_600
    expected = results(shop.report()), shop.bandit.act(distribution=True).distribution
    for order in ORDERS:
        shop, outcomes = campaign(feedback=feedback)
        deliver(shop, outcomes, order)
        shop.now += 3_600
        assert results(shop.report()) == expected[0], order
        assert shop.bandit.act(distribution=True).distribution == pytest.approx(expected[1]), order


@pytest.mark.thorough
@pytest.mark.statistical
@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("pieces", ["amid live traffic", "past what is held"])
def test_a_sorted_file_that_is_taken_in_pieces_still_teaches_the_best_arm(
    order, pieces, monkeypatch
):
    """The gap is five standard errors, so under 1 seed in 1,000 gives `c` less than a half."""
    shop, outcomes = campaign()
    if pieces == "past what is held":
        monkeypatch.setattr(deliveries, "MOST_HELD", 1_500)
    deliver(shop, outcomes, order, shop.bandit.act if "live" in pieces else lambda: None)
    assert shop.bandit.act(distribution=True).distribution["c"] > 0.5


@pytest.mark.thorough
@pytest.mark.statistical
def test_a_file_that_is_slow_to_learn_is_held_in_short_pieces_and_still_teaches_the_best_arm():
    """Whole, it would stall the server for seconds. The gap is five standard errors, as above."""
    shop = Shop(**AUTO, metrics={"cost": {"better": "lower", "limit": 2}})
    clicks, request = shop.clicks(**RATES | {"c": 0.12}), {"context": {"note": "x" * 100}}
    made = shop.play(3_000, lambda *_: None, lambda _: request, batch=1_000)
    rows = sorted(((one, clicks(one, None)) for one in made), key=lambda row: -row[1])
    for at in range(0, len(rows), 100):
        shop.report_on((one, {"reward": r, "metrics": {"cost": 1}}) for one, r in rows[at:][:100])
        assert len(shop.bandit._workspace.learning().held) < 500
    assert shop.bandit.act(distribution=True, **request).distribution["c"] > 0.5


@pytest.mark.thorough
@pytest.mark.statistical
@pytest.mark.parametrize("order", ["by arm, clicks first", "clicks first"])
def test_a_sorted_file_in_pieces_is_not_taken_for_an_effect_of_the_context(order, monkeypatch):
    """The learner's figures must be near the file's own means, so chance plays little part."""
    monkeypatch.setattr(deliveries, "MOST_HELD", 1_000)
    shop, contexts = Shop(**AUTO), [{"country": one, "campaign": "spring"} for one in "ABCDE"]
    made = shop.play(
        12_000, lambda *_: None, lambda _: {"context": shop.draw.choice(contexts)}, batch=1_000
    )
    clicks = shop.clicks(**RATES)
    deliver(shop, outcomes := [(one, clicks(one, None)) for one in made], order)
    shop.bandit.act()
    learner, arms = shop.bandit._workspace.learning().policy.learner, [*map(Arm, RATES)]
    learned = -np.mean([learner.expected_losses(Offer(arms, one)) for one in contexts], axis=0)
    means = [fmean(value for one, value in outcomes if one.arm == arm) for arm in RATES]
    assert learned - learned.mean() == pytest.approx(means - np.mean(means), abs=0.01)


def test_a_report_or_a_pickle_in_the_middle_of_a_file_changes_nothing():
    plain, outcomes = campaign(2_000)
    deliver(plain, outcomes, "clicks last")
    shop, outcomes = campaign(2_000)

    def look():
        shop.report()
        workspace = shop.bandit._workspace
        shop.bandit._workspace = pickle.loads(pickle.dumps(workspace))

    deliver(shop, outcomes, "clicks last", look)
    assert (
        shop.bandit.act(distribution=True).distribution
        == plain.bandit.act(distribution=True).distribution
    )


@pytest.mark.thorough
def test_a_restart_in_the_middle_of_a_file_loses_none_of_it(database_url):
    draw = Random(shifted())

    def send(api, rows):
        api.batch("/feedback", [{"decision_id": id_, "reward": value} for value, id_ in rows])

    with serving(database_url) as api:
        name = api.create(**AUTO)
        made = api.act_many(name, 1_000)
        rows = [(float(draw.random() < 5 * RATES[one["arm"]]), one["decision_id"]) for one in made]
        rows.sort()
        send(api, rows[:600])
    with serving(database_url) as api:
        send(api, rows[600:900])
        assert_learner_matches_log(database_url, name)
        api.act(name)
        send(api, rows[900:])
        assert api.report(name)["learned"] == 1_000
        assert_learner_matches_log(database_url, name)

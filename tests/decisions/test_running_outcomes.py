"""`auto` is steered by reports before a window ends, and by those after it.

Each gap is over five standard errors, so a seed fails one of these tests less than once in 1,000.
"""

import pytest

from tests.support.api import serving
from tests.support.clock import Clock
from tests.support.shop import DAY, Shop
from tests.support.stored import assert_learner_matches_log

pytestmark = pytest.mark.statistical

HOUR = 3_600
AUTO = {"learner": {"kind": "auto"}}
WEEK = {"window_seconds": 7 * DAY, "default": 0, "combine": "sum"}


def silence(*_):
    return None


def share(shop, arm):
    return shop.bandit.act(distribution=True).distribution[arm]


def buyers(shop, made, **rates):
    return [one for one in made if shop.draw.random() < rates[one.arm]]


def test_orders_steer_within_minutes_of_a_window_of_a_week():
    shop = Shop(**AUTO, feedback=WEEK)
    made = shop.play(6_000, silence, batch=1_000)
    orders = buyers(shop, made, a=0.04, b=0.1)
    shop.report_on((one, shop.draw.lognormvariate(3, 0.5)) for one in orders)
    assert share(shop, "b") > 0.9
    report = shop.report()
    assert (report["learned"], report["verdict"]["arm"]) == (0, None)


@pytest.mark.parametrize("learner", [{"kind": "thompson"}, {"kind": "auto", "contamination": 0.05}])
def test_some_learners_wait_for_the_window(learner):
    shop = Shop(learner=learner, feedback=WEEK)
    before = share(shop, "b")
    shop.play(1_000, lambda one, _: 1 if one.arm == "b" else None)
    assert share(shop, "b") == before


def test_a_cost_that_is_reported_early_steers_away():
    shop = Shop(**AUTO, objective="loss", feedback=WEEK)
    shop.report_on((one, 1) for one in buyers(shop, shop.play(4_000, silence), a=0.04, b=0.12))
    assert share(shop, "a") > 0.9


def test_one_huge_early_report_does_not_steer():
    shop = Shop(**AUTO, feedback=WEEK)
    made = shop.play(8_000, silence, batch=1_000)
    shop.report_on([(next(one for one in made if one.arm == "a"), 1e9)])
    shop.report_on((one, 20) for one in buyers(shop, made[20:], a=0.04, b=0.1))
    assert share(shop, "b") > 0.9


def test_an_arm_that_only_brings_orders_sooner_loses_the_traffic_before_any_window_ends():
    shop, due = Shop(**AUTO, feedback=WEEK, exploration_floor=0.2), []
    delays = {"a": HOUR, "b": DAY}
    for _ in range(40):
        made = shop.play(500, silence, batch=500, seconds=0)
        for one in buyers(shop, made, a=0.2, b=0.3):
            due.append((shop.now + shop.draw.expovariate(1 / delays[one.arm]), one))
        shop.now += 4 * HOUR
        shop.report_on((one, 1) for at, one in due if at <= shop.now)
        due = [(at, one) for at, one in due if at > shop.now]
    assert shop.report()["learned"] == 0
    assert share(shop, "b") > 0.8


def test_orders_from_a_daily_file_steer_although_each_window_has_ended():
    feedback = {"window_seconds": HOUR, "default": 0, "combine": "sum"}
    shop = Shop(**AUTO, feedback=feedback, sticky_seconds=30 * DAY)
    made = shop.play(6_000, silence, lambda number: {"subject": str(number)}, batch=1_000)
    shop.now += DAY
    assert share(shop, "b") == 0.5
    shop.report_on((one, 30) for one in buyers(shop, made, a=0.04, b=0.1))
    assert share(shop, "b") > 0.9


def test_refunds_after_the_window_take_the_traffic_back():
    shop = Shop(**AUTO, exploration_floor=0.5, feedback={"window_seconds": HOUR, "default": 0})
    orders = buyers(shop, shop.play(8_000, silence, batch=1_000), a=0.3, b=0.2)
    shop.report_on((one, {"reward": 10, "feedback_id": "order"}) for one in orders)
    shop.now += DAY
    assert share(shop, "a") > 0.7
    refund = {"reward": -10, "feedback_id": "refund", "adjusts": "order"}
    shop.report_on((one, refund) for one in buyers(shop, orders, a=0.7, b=0.05))
    assert share(shop, "b") > 0.7


@pytest.mark.thorough
def test_a_restart_and_a_rebuild_find_the_same_early_evidence(database_url, tmp_path):
    clock = Clock(tmp_path)
    with serving(database_url, clock=clock) as api:
        name = api.create(**AUTO, arms=["a", "b"], feedback=WEEK)
        for _ in range(5):
            made = api.act_many(name, 200)
            orders = [one for at, one in enumerate(made) if at % (3 + 5 * (one["arm"] == "a")) == 0]
            api.batch(
                "/feedback", [{"decision_id": one["decision_id"], "reward": 5} for one in orders]
            )
            assert_learner_matches_log(database_url, name)
            clock.move(2 * DAY)

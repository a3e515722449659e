"""Reports that say when they happened, and what has come for decisions that are still pending."""

from datetime import UTC, datetime

import pytest

from longarm_client import InvalidRequestError, NotFoundError, WindowClosedError
from tests.support.api import assert_refused, holding, serving
from tests.support.clock import Clock
from tests.support.experiments import new_bandit

HOUR, DAY = 3_600, 86_400
DAILY_FILE = {"window_seconds": HOUR, "lag_seconds": DAY, "default": 0, "combine": "sum"}


def when(seconds):
    return datetime.fromtimestamp(seconds, UTC)


def totals(bandit):
    arms = bandit.report()["arms"]
    return {arm["name"]: arm["mean"] * arm["learned"] for arm in arms if arm["learned"]}


def test_yesterdays_orders_go_to_yesterdays_arm_and_teach_the_learner():
    bandit = new_bandit(feedback=DAILY_FILE)
    for bandit.seconds, arm in ((DAY, "a"), (DAY + 5 * HOUR, "b")):
        bandit.act(subject="s", arms=[arm])
    bandit.seconds = 2 * DAY
    assert bandit.feedback(subject="s", reward=7, at=when(DAY + 60)) == "accepted"
    report = bandit.report()
    assert (report["pending"], report["learned"], report["so_far"]) == (2, 0, 7)
    assert [arm["so_far"] for arm in report["arms"]] == [7, 0]

    bandit.seconds = 3 * DAY
    assert (totals(bandit), bandit.report()["so_far"]) == ({"a": 7, "b": 0}, 0)


@pytest.mark.parametrize(
    ("happened", "arrives", "refusal", "cause"),
    [
        (DAY - 1, DAY + 10, NotFoundError, "before the decision"),
        (DAY + HOUR + 1, DAY + 2 * HOUR, WindowClosedError, "window has ended"),
        (DAY + 60, 2 * DAY + HOUR + 1, WindowClosedError, "lag_seconds"),
        (DAY + HOUR, DAY + 10, InvalidRequestError, "in the future"),
        (None, DAY + 2 * HOUR, WindowClosedError, "window has ended"),
    ],
)
def test_a_report_is_judged_by_when_it_happened(happened, arrives, refusal, cause):
    bandit = new_bandit(feedback=DAILY_FILE)
    bandit.seconds = DAY + 0.5
    decision = bandit.act(subject="s")
    bandit.seconds, at = arrives, happened and when(happened)
    for named in ({"subject": "s"}, {"decision": decision}):
        with pytest.raises(refusal, match=cause):
            bandit.feedback(**named, reward=1, at=at)


def test_a_time_in_whole_seconds_may_lie_in_the_second_of_the_exposure():
    bandit = new_bandit(feedback=DAILY_FILE)
    bandit.seconds = DAY + 0.5
    bandit.act(subject="s")
    assert bandit.feedback(subject="s", reward=1, at=when(DAY)) == "accepted"
    with pytest.raises(NotFoundError):
        bandit.feedback(subject="s", reward=1, at=when(DAY + 0.25))


def test_a_file_that_is_sent_again_after_the_lag_holds_only_duplicates():
    bandit = new_bandit(feedback=DAILY_FILE)
    bandit.act(subject="s")
    order = {"subject": "s", "reward": 5, "feedback_id": "order", "at": when(100)}
    for bandit.seconds, status in ((HOUR * 2, "accepted"), (9 * DAY, "duplicate")):
        assert bandit.feedback(**order) == status


def test_an_order_within_a_stay_counts_when_it_arrives_after_the_stay():
    bandit = new_bandit(arms=["a"], feedback=DAILY_FILE, sticky_seconds=7 * DAY)
    bandit.act(subject="s")
    bandit.seconds = 7.5 * DAY
    assert bandit.feedback(subject="s", reward=5, at=when(6.9 * DAY)) == "accepted"
    with pytest.raises(WindowClosedError):
        bandit.feedback(subject="s", reward=5, at=when(7.1 * DAY))
    assert totals(bandit) == {"a": 5}


def test_an_order_finds_its_decision_behind_many_newer_ones(database_url, tmp_path):
    clock = Clock(tmp_path)
    bandit = new_bandit(arms=[], feedback=DAILY_FILE | {"window_seconds": 60})
    with serving(database_url, clock=clock) as api:
        name, times = api.create(arms=[], feedback=DAILY_FILE | {"window_seconds": 60}), []
        for number in range(25):
            bandit.seconds = clock.time()
            bandit.act(subject="s", arms=[f"arm-{number}"])
            api.act(name, subject="s", arms=[f"arm-{number}"])
            times.append(when(clock.time() + 30))
            clock.move(HOUR / 2)
        bandit.seconds = clock.time()
        orders = [{"subject": "s", "reward": 1 + n, "at": times[n].isoformat()} for n in (0, 9, 24)]
        bandit.feedback_batch(orders)
        api.batch("/feedback", [{"experiment": name} | order for order in orders])

        expected = {"arm-0": 1, "arm-9": 10, "arm-24": 25}
        for report in (api.report(name), bandit.report()):
            assert {a["name"]: a["so_far"] for a in report["arms"] if a["so_far"]} == expected
        assert {row["arm"]: row["so_far"] for row in api.log(name) if row["so_far"]} == expected
        assert "So far" in api.get(f"/dashboard/{name}").text


def test_a_client_key_may_not_say_when(admin_api):
    name = admin_api.create(feedback={"bounds": [0, 1]})
    with holding(admin_api, "client") as page:
        response = page.try_feedback(page.act(name), reward=1, at=datetime.now(UTC).isoformat())
    assert_refused(response, 403, "forbidden", "at: ")

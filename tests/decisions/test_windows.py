"""Decisions whose windows end while a real server runs. `test_lifecycle.py` has the rules."""

from datetime import UTC, datetime

import pytest

from tests.support.api import assert_refused, eventually, serving
from tests.support.clock import Clock
from tests.support.processes import frozen
from tests.support.stored import assert_learner_matches_log


def test_windows_end_by_themselves(clocked_api):
    api = clocked_api
    expiring = api.create(feedback={"window_seconds": 100})
    defaulting = api.create(arms=["a"], feedback={"window_seconds": 100, "default": -1})
    summing = api.create(arms=["a"], feedback={"window_seconds": 100, "combine": "sum"})
    late, unused = api.act(expiring, subject="s"), api.act(expiring, deferred=True)
    answered, _ = api.act_many(defaulting, 2)
    api.feedback(answered, reward=5)
    buyer, _ = api.act_many(summing, 2)
    orders = [("first", 30), ("first", 30), ("second", 20), ("refund", -20)]
    reports = [
        {"decision_id": buyer["decision_id"], "feedback_id": i, "reward": r} for i, r in orders
    ]
    api.batch("/feedback", reports)
    api.change(defaulting, feedback={"default": 100, "window_seconds": 1000})
    assert api.report(defaulting)["learned"] == api.report(summing)["learned"] == 0

    api.clock.move(101)
    api.settle(expiring)
    eventually(lambda: api.report(expiring)["deferred"] == 0)
    assert api.settle(defaulting)["arms"][0]["mean"] == (5 - 1) / 2
    assert api.settle(summing)["arms"][0]["mean"] == (30 + 0) / 2
    assert [api.report(expiring)[n] for n in ("decisions", "expired", "deferred")] == [1, 1, 0]
    assert [row["status"] for row in api.log(expiring)] == ["expired", "abandoned"]
    assert_refused(api.try_feedback(late, reward=1), 410, "window_closed")
    by_subject = {"experiment": expiring, "subject": "s", "reward": 1}
    assert_refused(api.post("/feedback", json=by_subject), 410, "window_closed")
    activation = api.post("/activate", json={"decision_id": unused["decision_id"]})
    assert_refused(activation, 410, "window_closed")
    assert api.feedback(answered, reward=5) == "duplicate"
    assert api.act(expiring, subject="s")["decision_id"] != late["decision_id"]


def test_a_shortened_window_is_not_held_up_by_a_long_one(clocked_api):
    api, name = clocked_api, clocked_api.create()
    api.act(name)
    api.change(name, feedback={"window_seconds": 1})
    api.act(name)
    api.clock.move(2)
    eventually(lambda: api.report(name)["expired"] == 1)
    assert api.report(name)["pending"] == 1


@pytest.mark.thorough
def test_a_backlog_from_downtime_settles_exactly_once_between_two_servers(api):
    name = api.create(feedback={"window_seconds": 2, "default": 1})
    with serving(api.database_url) as other:
        api.act_many(name, 1000)
        last = other.act_many(name, 1000)[-1]
        with frozen([api.server.process.pid, other.server.process.pid]):
            eventually(lambda: datetime.now(UTC) > datetime.fromisoformat(last["expires_at"]))
        report = other.settle(name)
    assert (report["learned"], sum(arm["learned"] for arm in report["arms"])) == (2000, 2000)
    assert_learner_matches_log(api.database_url, name)


def test_all_of_a_subjects_decisions_count_for_the_lift(clocked_api):
    api = clocked_api
    settings = {"holdout": {"arm": "a", "share": 0.5}, "seed": 1}
    name = api.create(**settings, feedback={"window_seconds": 100, "default": 0})
    subjects = [{"experiment": name, "subject": f"user-{number}"} for number in range(200)]
    served = [one for one in api.batch("/act", subjects) if not one["holdout"]]
    api.batch("/feedback", [{"decision_id": one["decision_id"], "reward": 1} for one in served])
    api.clock.move(101)
    api.settle(name)
    api.change(name, feedback={"window_seconds": 600, "default": None})
    returning = api.batch("/act", subjects)
    reports = [
        {"decision_id": one["decision_id"], "reward": 9 * one["holdout"]} for one in returning
    ]
    api.batch("/feedback", reports)

    report = api.report(name)
    assert (report["learned"], report["lift"]["estimate"]) == (400, (1 + 0) / 2 - (0 + 9) / 2)


@pytest.mark.thorough
def test_a_clock_that_is_a_day_ahead_moves_only_that_decisions_window(database_url, tmp_path):
    clock = Clock(tmp_path)
    with serving(database_url, clock=clock) as api:
        name = api.create(feedback={"window_seconds": 1}, retention_seconds=2)
        clock.move(86_400)
        ahead = api.act(name)
        clock.move(-86_400)
        later = api.act_many(name, 3)

        ends = [datetime.fromisoformat(one["expires_at"]).timestamp() for one in later]
        assert max(ends) <= clock.time() + 1
        eventually(lambda: api.report(name)["expired"] == 3)
        eventually(lambda: len(api.log(name)) == 1)
        assert api.feedback(ahead, reward=1) == "accepted"

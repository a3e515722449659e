"""What a report counts follows from the log, so no odd decision has a lasting effect."""

from datetime import UTC, datetime

import pytest

from longarm.decisions.storage.reading import StoredLog
from tests.local_decisions.uploads import made, policy_of, upload
from tests.support.api import serving
from tests.support.clock import Clock
from tests.support.stored import query, stored_snapshot

DAY = 86_400
COUNTS = ["pending", "expired", "deferred", "learned", "switched", "shadow", "so_far"]


def counts(api, name):
    report, history = api.report(name), api.ok("GET", f"/experiments/{name}/history")
    arms = [[arm[key] for key in ("learned", "missing", "share")] for arm in report["arms"]]
    traffic = [bucket["decisions"] for bucket in history["traffic"]]
    return [report[key] for key in COUNTS], arms, traffic, report["warnings"]


@pytest.mark.thorough
def test_a_void_undoes_all_that_its_decisions_did(database_url, tmp_path):
    clock = Clock(tmp_path)
    with serving(database_url, clock=clock) as api:
        name = api.create(feedback={"window_seconds": 100})
        api.play(name, 200, lambda arm: {"reward": 1})
        before = counts(api, name)
        clock.move(10)
        start = datetime.fromtimestamp(clock.time(), UTC).isoformat()

        api.act_many(name, 1_000, arms=["b"])
        clock.move(101)
        api.settle(name)
        waiting = api.act_many(name, 100, arms=["b"]) + api.act_many(name, 5, deferred=True)
        api.act_many(name, 300, subject="undefined")
        for arm in "ab":
            api.act(name, subject="undefined", arms=[arm])
        api.change(name, shadow=True, force=True)
        api.play(name, 50, lambda arm: {"reward": 0}, baseline="a")
        api.change(name, shadow=False)
        assert counts(api, name)[3]

        void = {"start": start, "end": "2999-01-01T00:00:00Z"}
        for _ in range(2):
            api.finish(name, api.ok("POST", f"/experiments/{name}/void", void))
        api.feedback(waiting[0], reward=1)
        api.ok("POST", "/activate", {"decision_id": waiting[-1]["decision_id"]})
        clock.move(101)
        after, report = counts(api, name), api.report(name)
        assert report["decisions"] - report["voided"] == 200
        assert sum(arm["decisions"] for arm in report["arms"]) == report["decisions"]
        # The latest shares are of the last blocks of decisions, which the voided ones had filled.
        assert [arm[:2] for arm in after[1]] == [arm[:2] for arm in before[1]]
        assert (after[0], *after[2:]) == (before[0], *before[2:])


def test_one_decision_from_a_clock_that_is_far_ahead_leaves_the_charts_alone(tmp_path):
    clock = Clock(tmp_path)
    with serving(f"sqlite:///{tmp_path}/longarm.db", clock=clock) as api:
        name = api.create()
        for jump in (0, 30 * DAY, -30 * DAY, 5):
            clock.move(jump)
            api.feedback(api.act(name), reward=1)
        history = api.ok("GET", f"/experiments/{name}/history")
    assert {bucket["seconds"] for bucket in history["traffic"] + history["outcomes"]} == {1}
    assert sum(sum(bucket["decisions"].values()) for bucket in history["traffic"]) == 3


def test_one_large_context_shortens_only_the_pages_that_hold_it(api):
    name = api.create()
    for _ in range(4):
        api.act(name, context={"text": "x" * 900_000})
    api.act_many(name, 1_000, context={"size": 1})
    experiment = stored_snapshot(api.database_url, name).experiment

    def pages(transaction):
        log = StoredLog(transaction, experiment)
        return len(log.page_from(0)), len(log.newest(1_000))

    assert query(api.database_url, pages) == (3, 1_000)


def test_a_batch_of_reports_on_large_decisions_is_read_in_parts(api):
    name = api.create()
    decisions = [api.act(name, context={"text": "x" * 900_000}) for _ in range(8)]
    reports = [{"decision_id": one["decision_id"], "reward": 1} for one in decisions]
    assert api.batch("/feedback", reports) == [{"status": "accepted"}] * 8
    assert api.report(name)["learned"] == 8


def test_local_reports_that_were_in_time_count_after_an_outage(tmp_path):
    clock = Clock(tmp_path)
    with serving(f"sqlite:///{tmp_path}/longarm.db", clock=clock) as api:
        name = api.create(arms=["a"], feedback={"window_seconds": 60, "default": 0})
        policy = policy_of(api, name)
        decisions = [made(policy, probability=1, subject=subject) for subject in "xyz"]
        upload(api, name, policy, decisions)
        clock.move(600)
        api.settle(name)
        in_time, late = 130_000, 170_000
        reports = [
            {"decision_id": decisions[0]["decision_id"], "at": in_time, "reward": 3},
            {"experiment": name, "subject": "y", "at": in_time, "reward": 3},
            {"decision_id": decisions[2]["decision_id"], "at": late, "reward": 3},
        ]
        statuses = upload(api, name, reports=reports, sent_at=700_000)
        assert statuses == ["accepted", "accepted", "the decision's window has ended"]
        assert api.arms(name)["a"]["mean"] == 2

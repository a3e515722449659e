"""`LocalClient` against real servers."""

import asyncio
import json
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from random import Random

import numpy as np
import pytest

import longarm_client as sdk
from longarm_client import LocalClient
from tests.client.wire import problem
from tests.support.api import eventually
from tests.support.processes import frozen


def local_client(api, name, **options):
    return LocalClient(api.url, experiments=[name], **options)


def test_it_learns_from_its_own_uploads(api):
    name, draw = api.create(learner={"kind": "auto"}, exploration_floor=0.1), Random(0)

    def wins(local):
        region, size = draw.choice(["eu", "us"]), draw.random()
        context = {"user": {"region": region, "since": date(2026, 1, 1)}, "size": np.float32(size)}
        decision = local.act(name, context=context)
        won = (decision.arm == "a") == (region == "eu")
        assert local.feedback(decision, reward=won * 1.0) == "queued"
        made[decision.decision_id] = decision.probability
        return won

    made = {}
    with local_client(api, name, refresh_seconds=0.05) as local:
        eventually(lambda: sum(wins(local) for _ in range(60)) >= 54)
    logged = {row["decision_id"]: row["probability"] for row in api.log(name)}
    assert logged == pytest.approx(made)
    assert api.report(name)["learned"] == len(made)


def test_a_subject_has_the_same_group_as_at_act_and_keeps_their_arm(sqlite_api):
    name = sqlite_api.create(holdout={"arm": "a", "share": 0.3})
    served = sqlite_api.batch("/act", [{"experiment": name, "subject": str(n)} for n in range(100)])
    with local_client(sqlite_api, name) as local:
        decisions = [local.act(name, subject=n) for n in range(100)]
        assert [one.holdout for one in decisions] == [one["holdout"] for one in served]
        assert [local.act(name, subject=n) for n in range(100)] == decisions
        local.feedback(experiment=name, subject=7, reward=5)
    # The subject already had a decision from /act, so the local one is a stand-in for it. The log
    # keeps the reward with the stand-in, and the earlier decision settles on that same reward.
    settled = [row for row in sqlite_api.log(name) if row["status"] == "settled"]
    assert [(row["decision_id"], row["reward"]) for row in settled] == [
        (served[7]["decision_id"], None),
        (decisions[7].decision_id, 5),
    ]
    assert sqlite_api.report(name)["learned"] == 1


def test_two_clients_give_a_subject_the_same_arm(sqlite_api):
    name = sqlite_api.create(feedback={"window_seconds": 30_000_000})
    with local_client(sqlite_api, name) as one, local_client(sqlite_api, name) as other:
        arms = [one.act(name, subject=n).arm for n in range(200)]
        assert [other.act(name, subject=n).arm for n in range(200)] == arms
    assert arms.count("a") == pytest.approx(100, abs=35)


def test_after_a_pause_each_subject_is_back_with_their_own_arm_and_group(sqlite_api):
    name = sqlite_api.create(holdout={"arm": "a", "share": 0.3})
    with local_client(sqlite_api, name, refresh_seconds=0.02) as local:
        own = [local.act(name, subject=n) for n in range(50)]
        sqlite_api.change(name, paused_on="b")
        eventually(lambda: [*local.act(name, distribution=True).distribution] == ["b"])
        assert {local.act(name, subject=n).arm for n in range(100)} == {"b"}
        sqlite_api.change(name, paused_on=None)
        eventually(lambda: local.act(name).arm == "a")
        assert [local.act(name, subject=n) for n in range(50)] == own
        assert any(local.act(name, subject=n).holdout for n in range(50, 100))


def test_a_report_on_a_subject_goes_to_the_decision_that_was_served_last(sqlite_api):
    name = sqlite_api.create(feedback={"combine": "sum"})
    with local_client(sqlite_api, name) as local:
        served = []
        for arm in "abab":
            served.append(local.act(name, subject="ada", arms=[arm]).decision_id)
            local.feedback(experiment=name, subject="ada", reward=1)
            assert local._deciding().served_last(local._policy(name), "ada").arm == arm
    assert served[2:] == served[:2]


def test_each_decision_has_its_own_payload(sqlite_api):
    name = sqlite_api.create(arms=[{"name": "a", "payload": {"lines": ["Hello"]}}])
    with local_client(sqlite_api, name) as local:
        for subject in (None, None, "ada", "ada", "ada"):
            payload = local.act(name, subject=subject).payload
            assert payload == {"lines": ["Hello"]}
            payload["lines"].append("Ada")


def test_a_report_that_was_in_time_outlasts_an_outage_with_its_time(sqlite_api, wire):
    name = sqlite_api.create(feedback={"window_seconds": 1})
    wire.mishaps += [(200, sqlite_api.get(f"/experiments/{name}/policy").text, {})]
    with LocalClient(wire.url, experiments=[name], refresh_seconds=600, retries=0) as local:
        wire.mishaps += [problem(503, "overloaded")] * 100
        local.feedback(local.act(name), reward=1)
        with pytest.raises(sdk.PrivacyError):
            local.feedback("private-abc", reward=1)
        time.sleep(1.1)
        with pytest.raises(sdk.UnavailableError):
            local.flush()
        wire.mishaps = deque([(200, '{"decisions": [], "reports": []}', {})])
    upload = json.loads(wire.seen[-1].body)
    [decision], [report] = upload["decisions"], upload["reports"]
    assert report["at"] - decision["at"] < 1_000 < upload["sent_at"] - report["at"]


def test_draws_follow_the_caps_and_then_a_pause(sqlite_api):
    name = sqlite_api.create(arms=[{"name": "a", "max_share": 0.2, "payload": 7}, "b"])
    with local_client(sqlite_api, name, refresh_seconds=0.05) as local:
        arms = [local.act(name).arm for _ in range(2_000)]
        assert arms.count("a") == pytest.approx(400, abs=90)
        sqlite_api.change(name, paused_on="a")
        eventually(lambda: local.act(name).probability == 1)
        assert local.act(name).payload == 7


def test_threads_and_tasks_share_it(sqlite_api):
    name = sqlite_api.create()

    async def main():
        async with local_client(sqlite_api, name, refresh_seconds=0.01) as local:
            with ThreadPoolExecutor(4) as pool:
                made = list(pool.map(lambda _: local.act(name).decision_id, range(3_000)))
            await local.aflush()
            assert sorted(row["decision_id"] for row in sqlite_api.log(name)) == sorted(made)

    asyncio.run(main())


def test_another_process_may_report_first(sqlite_api):
    name = sqlite_api.create()
    with (
        local_client(sqlite_api, name, refresh_seconds=600) as local,
        sdk.Client(sqlite_api.url) as till,
    ):
        with local._process.get().link._sending:
            till.feedback(local.act(name).decision_id, reward=1)
            local.act(name, subject="buyer")
            assert till.track("buyer", [name], reward=2) == {name: "held"}
            assert till.feedback(experiment=name, subject="stranger", reward=1) == "held"
        local.flush()
    assert [row["reward"] for row in sqlite_api.log(name)] == [1, 2]


def test_a_full_buffer_drops_whole_decisions_and_counts_them(sqlite_api):
    name = sqlite_api.create()
    with local_client(sqlite_api, name, buffer_bytes=5_000, timeout=1) as local:
        eventually(local.ready)
        with frozen([sqlite_api.server.process.pid]):
            decisions = [local.act(name) for _ in range(200)]
            statuses = [local.feedback(one.decision_id, reward=1) for one in decisions]
            with pytest.raises(sdk.UnavailableError):
                local.flush()
            with pytest.raises(sdk.UnavailableError, match="too many reports"):
                [local.feedback(decisions[0], reward=1) for _ in range(200)]
        eventually(lambda: sqlite_api.report(name)["dropped"])
    kept, report = statuses.count("queued"), sqlite_api.report(name)
    assert 10 < kept < 100
    assert [report[one] for one in ("decisions", "learned", "dropped")] == [kept, kept, 200 - kept]


def test_what_the_server_refuses_is_raised_by_flush_and_counted(sqlite_api):
    name = sqlite_api.create()
    with local_client(sqlite_api, name) as local:
        local.act(name, context={"text": "\0"})
        local.act(name)
        with pytest.raises(sdk.InvalidRequestError, match="NUL"):
            local.flush()
        report = sqlite_api.report(name)
        assert (report["decisions"], report["dropped"]) == (1, 1)


def test_mistakes_are_raised_at_once(sqlite_api):
    name = sqlite_api.create(feedback={"window_seconds": 1})
    with local_client(sqlite_api, name) as local:
        for option in (
            {"count": 2},
            {"arms": [{"name": "a", "features": [1]}]},
            {"context": {"n": float("nan")}},
            {"context": {"deep": [1e16]}},
            {"subject": 1.5},
        ):
            with pytest.raises(sdk.InvalidRequestError, match=next(iter(option))):
                local.act(name, fallback="a", **option)
        with pytest.raises(sdk.InvalidRequestError, match="`experiments`"):
            local.act("another")
        decision = local.act(name)
        with pytest.raises(sdk.InvalidRequestError, match="objective"):
            local.feedback(decision, loss=1)
        time.sleep(1)
        with pytest.raises(sdk.WindowClosedError):
            local.feedback(decision, reward=1)
    sticky = local_client(sqlite_api, sqlite_api.create(sticky_seconds=60))
    with pytest.raises(sdk.InvalidRequestError, match="sticky_seconds"), sticky:
        pass


def test_it_falls_back_until_the_first_policy_arrives(sqlite_api):
    name = sqlite_api.create()
    with frozen([sqlite_api.server.process.pid]):
        local = local_client(sqlite_api, name, timeout=0.5, refresh_seconds=0.05)
        assert not local.ready()
        assert local.feedback(local.act(name, fallback="a"), reward=1) == "ignored"
        with pytest.raises(sdk.UnavailableError):
            local.act(name)
    eventually(local.ready)
    local.close()

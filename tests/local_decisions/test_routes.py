"""The policy and the uploads over plain HTTP, as a third client would use them."""

import json
import secrets
from random import Random

import pytest

from longarm.database.tables import held_reports
from tests.local_decisions.uploads import made, policy_of, upload
from tests.support.api import assert_refused, eventually, holding, serving
from tests.support.clock import Clock
from tests.support.stored import query, trust_the_clock

BOUNDED = {"bounds": [0, 1]}


def test_a_policy_is_cached_until_it_changes(api):
    name = api.create(arms=["a", {"name": "b", "payload": [1]}])
    path = f"/experiments/{name}/policy"
    first = api.get(path)
    assert first.json()["payloads"] == [None, [1]]
    known = {"If-None-Match": first.headers["ETag"]}
    assert api.get(path, headers=known).status_code == 304
    api.change(name, paused_on="b")
    assert api.get(path, headers=known).json()["paused_on"] == "b"


@pytest.mark.parametrize(
    "setting",
    [
        {"sticky_seconds": 60},
        {"arms": []},
        {"shadow": True},
        {"holdout": {"share": 0.1}},
        {"privacy": {"epsilon": 1, "low": 0, "high": 1}},
    ],
)
def test_what_cannot_be_decided_locally_is_refused(sqlite_api, setting):
    response = sqlite_api.get(f"/experiments/{sqlite_api.create(**setting)}/policy")
    assert_refused(response, 422, "not_local", f"{next(iter(setting))}: ")


def test_a_policy_follows_the_context_and_gives_no_visitor_away(sqlite_api):
    api, draw = sqlite_api, Random(0)
    name, incomes = api.create(learner={"kind": "auto"}), []
    for first in range(0, 600, 50):
        incomes += [draw.uniform(20_000, 90_000) for _ in range(50)]
        contexts = [
            {"income": incomes[n], "mail": f"v{n}@example.org", f"own-{n}": 1, "plan": "platinum"}
            for n in range(first, first + 50)
        ]
        decisions = api.batch("/act", [{"experiment": name, "context": one} for one in contexts])
        wins = [
            (one["arm"] == "a") == (income < 50_000)
            for one, income in zip(decisions, incomes[first:], strict=True)
        ]
        api.batch(
            "/feedback",
            [
                {"decision_id": one["decision_id"], "reward": float(won)}
                for one, won in zip(decisions, wins, strict=True)
            ],
        )
    policy = policy_of(api, name)
    assert policy["model"]["features"] == [{"path": ["income"], "category": None}]
    thresholds = {one for tree in policy["model"]["trees"] for one in tree["thresholds"]}
    assert thresholds.isdisjoint(incomes)
    assert min(abs(one - 50_000) for one in thresholds) < 4_000
    assert "platinum" not in json.dumps(policy)


def test_an_upload_counts_once_however_often_it_is_sent(api):
    name = api.create(feedback={"combine": "sum"})
    policy = policy_of(api, name)
    decision = made(policy, context={"n": 1}, subject="s")
    report = {"decision_id": decision["decision_id"], "at": 0, "reward": 2, "feedback_id": "f"}
    more = {"reports": [report], "dropped": {"id": "first", "decisions": 7}}
    twice = [decision, decision]
    assert upload(api, name, policy, twice, **more) == ["accepted", "duplicate", "accepted"]
    assert upload(api, name, policy, twice, **more) == ["duplicate"] * 3
    assert "another body" in upload(api, name, policy, [decision | {"arm": "b"}])[0]
    [row] = api.log(name)
    assert (row["decision_id"], row["context"]) == (decision["decision_id"], {"n": 1})
    assert (api.report(name)["decisions"], api.report(name)["dropped"]) == (1, 7)
    assert api.act(name, subject="s")["decision_id"] == decision["decision_id"]


def test_only_what_the_policy_could_have_done_is_taken(sqlite_api):
    api, holdout = sqlite_api, {"arm": "b", "share": 0.5}
    name, other = api.create(holdout=holdout), api.create()
    policy = policy_of(api, name)
    held_out = next(s for s in map(str, range(99)) if api.act(name, subject=s)["holdout"])
    claims = [
        ("probability", made(policy, probability=0.01)),
        ("probability", made(policy, holdout=True, probability=1)),
        ("holdout", made(policy, subject=held_out)),
        ("arm", made(policy, arm="c")),
        ("arms", made(policy, arms=["a", "c"])),
        ("decision_id", made(policy_of(api, other))),
        ("context", made(policy, context={"n": 1e16})),
        ("accepted", made(policy, subject=held_out, holdout=True, arm="b", probability=1)),
    ]
    results = upload(api, name, policy, [claim for _, claim in claims])
    assert [result.partition(":")[0] for result in results] == [field for field, _ in claims]

    forged = policy | {"model": policy["model"] | {"shares": [0.01, 0.99]}}
    assert "not as this server" in upload(api, name, forged, [claims[0][1]])[0]
    api.change(name, arms=[{"name": "a", "status": "retired"}, "c"])
    assert upload(api, name, policy, [made(policy)]) == ["accepted"]
    api.ok("POST", f"/experiments/{name}/reset")
    assert "reset" in upload(api, name, policy, [made(policy)])[0]


def test_feedback_that_overtakes_its_decision_waits_for_it(api):
    name = api.create()
    by_subject = {"experiment": name, "reward": 3}
    assert api.post("/feedback", json=by_subject | {"subject": "buyer"}).status_code == 404
    policy = policy_of(api, name)
    by_id, buyer = made(policy), made(policy, subject="buyer", at=90_000)
    assert api.feedback(by_id, reward=2) == "accepted"
    assert_refused(api.try_feedback(by_id, loss=2), 422, "invalid_request", "loss")
    assert api.ok("POST", "/feedback", by_subject | {"subject": "buyer"})["held"]
    # This one bought a minute before they were shown anything.
    early = by_subject | {"subject": "later", "at": 40_000}
    later = made(policy, subject="later")
    assert upload(api, name, policy, [by_id, buyer, later], reports=[early]) == ["accepted"] * 4
    assert [row.get("reward") for row in api.log(name)] == [2, 3, None]
    assert api.feedback(by_id, reward=2) == "duplicate"


def test_a_client_key_keeps_its_limits(admin_api):
    name, unbounded = admin_api.create(feedback=BOUNDED), admin_api.create()
    with holding(admin_api, "client", name, unbounded, local=True) as page:
        policy = policy_of(page, name)
        claims = [made(policy, subject="42"), made(policy, arms=["a", "b"]), made(policy)]
        reports = [{"experiment": name, "subject": "42", "reward": 1, "at": 0}]
        reports += [{"decision_id": claims[2]["decision_id"], "reward": 9, "at": 0}]
        results = upload(page, name, policy, claims, reports=reports)
        words = ["22 random", "candidates", "accepted", "only by its `decision_id`", "bounds"]
        assert all(word in result for word, result in zip(words, results, strict=True)), results
        early = page.try_feedback(made(policy_of(page, unbounded)), reward=1)
        assert_refused(early, 403, "forbidden", "bounds")
        assert page.get(f"/experiments/{admin_api.create()}/policy").status_code == 403


@pytest.mark.thorough
def test_what_lasts_only_a_day(database_url, tmp_path):
    clock = Clock(tmp_path)
    with serving(database_url, admin_key=secrets.token_hex(16), clock=clock) as api:
        name = api.create(feedback=BOUNDED)
        policy = policy_of(api, name)
        api.feedback(decision := made(policy), reward=1)
    clock.move(26 * 3_600)
    with serving(database_url, admin_key=api.key, clock=clock) as api:
        with holding(api, "client", local=True) as page:
            assert "a day old" in upload(page, name, policy, [decision])[0]
        trust_the_clock(database_url)
        held = held_reports.select()
        eventually(lambda: not query(database_url, lambda db: db.connection.execute(held).all()))
        assert upload(api, name, policy, [decision]) == ["accepted"]
        assert api.report(name)["pending"] == 1

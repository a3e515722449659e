"""The clients against the real service."""

import asyncio
import json
from datetime import UTC, datetime

import pytest

import longarm_client as sdk

UNIFORM = {"kind": "uniform"}


@pytest.fixture
def client(connect, server_url, unique_name):
    client = connect(server_url)
    client.create_experiment(unique_name, arms=[{"name": "a", "payload": [1]}], learner=UNIFORM)
    return client


def test_act_and_feedback(client, unique_name):
    decision = client.act(unique_name, context={"country": "DE"})
    assert (decision.arm, decision.payload, decision.probability) == ("a", [1], 1)
    assert decision.expires_at.tzinfo is not None
    assert client.feedback(decision, reward=2) == "accepted"
    assert client.feedback(decision.decision_id, reward=2) == "duplicate"
    with pytest.raises(sdk.ConflictError):
        client.feedback(decision, reward=3)
    assert client.report(unique_name)["arms"][0]["mean"] == 2


@pytest.mark.parametrize("by", ["subject", "request_id"])
def test_feedback_without_the_decision(client, unique_name, by):
    assert client.act(unique_name, **{by: "x"}) == client.act(unique_name, **{by: "x"})
    assert client.feedback(experiment=unique_name, reward=1, **{by: "x"}) == "accepted"


def test_a_deferred_decision_is_learned_once_activated(client, unique_name):
    decision = client.act(unique_name, deferred=True)
    client.activate(decision)
    client.feedback(decision, reward=1)
    assert client.report(unique_name)["learned"] == 1


def test_a_failed_item_leaves_the_others_alone(client, unique_name):
    missing, decision = client.act_batch([{"experiment": "missing"}, {"experiment": unique_name}])
    wrong, right = client.feedback_batch({"decision": decision, f: 1} for f in ("loss", "reward"))
    assert isinstance(missing, sdk.NotFoundError)
    assert isinstance(wrong, sdk.InvalidRequestError)
    assert right == "accepted"


def test_managing_an_experiment(client, unique_name):
    client.update_experiment(unique_name, arms=["b"])
    assert [arm["name"] for arm in client.get_experiment(unique_name)["arms"]] == ["a", "b"]
    assert unique_name in [each["name"] for each in client.list_experiments()]
    client.act(unique_name)
    client.reset_experiment(unique_name)
    assert client.report(unique_name)["decisions"] == 0
    client.delete_experiment(unique_name)
    with pytest.raises(sdk.NotFoundError):
        client.get_experiment(unique_name)


def test_listing_follows_the_pages(connect, wire):
    pages = [{"experiments": [1, 2], "next": "b"}, {"experiments": [3], "next": None}]
    wire.mishaps += [(200, json.dumps(page), {}) for page in pages]
    assert connect(wire.url).list_experiments() == [1, 2, 3]
    assert wire.seen[1].path == "/experiments?after=b"


def test_streams(server_url):
    async def read(path):
        async with sdk.AsyncClient(server_url) as client, client.stream(path) as response:
            return await response.aread()

    with sdk.Client(server_url) as client, client.stream("/healthz") as response:
        assert json.loads(response.read()) == json.loads(asyncio.run(read("/healthz")))
    with pytest.raises(sdk.NotFoundError):
        asyncio.run(read("/experiments/missing"))


@pytest.mark.parametrize("mechanism", ["laplace", "one-bit"])
def test_the_server_recovers_the_mean_of_noised_reports(server_url, unique_name, mechanism):
    """The tolerance is over 5.6 standard errors: false alarms are rarer than 1e-7."""
    privacy = {"epsilon": 4, "low": 10, "high": 20, "mechanism": mechanism}
    with sdk.Client(server_url) as admin, sdk.PrivateClient(server_url, **privacy) as private:
        admin.create_experiment(unique_name, arms=["a"], learner=UNIFORM, privacy=privacy)
        decisions = private.act_batch([{"experiment": unique_name}] * 1000)
        private.feedback_batch({"decision": each, "reward": 12} for each in decisions)
        report = admin.report(unique_name)
    assert report["learned"] == 1000
    assert report["arms"][0]["mean"] == pytest.approx(12, abs=0.8)


def test_the_distribution_comes_on_request(client, unique_name):
    assert client.act(unique_name, distribution=True).distribution == {"a": 1}
    assert client.act(unique_name).distribution is None


def test_changing_the_history(client, unique_name):
    started = client.start_import(unique_name, digest="file")
    client.add_import_rows(unique_name, started["id"], [{"row": 0, "arm": "a", "outcome": 3}])
    job = client.wait_for_job(unique_name, client.finish_import(unique_name, started["id"], rows=1))
    assert client.get_job(unique_name, job["id"])["status"] == "done"

    client.feedback(client.act(unique_name, subject=42), reward=1)
    assert client.history(unique_name)["traffic"][0]["decisions"] == {"a": 1}
    assert client.erase(unique_name, subject=42) == {"decisions": 1}
    voiding = client.void(unique_name, start="2020-01-01T00:00:00Z", end=datetime.now(UTC))
    client.wait_for_job(unique_name, voiding)
    report = client.report(unique_name)
    assert (report["imported"], report["voided"]) == (1, 1)
    assert client.list_changes(unique_name)[0]["summary"] == voiding["summary"]


def test_one_event_is_tracked_in_several_experiments(connect, sqlite_api):
    client, costs = connect(sqlite_api.url), {"cost": {"better": "lower"}}
    seen, unseen, ended = (
        sqlite_api.create(metrics=costs, feedback={"window_seconds": seconds})
        for seconds in (600, 600, 1)
    )
    client.act_batch({"experiment": name, "subject": "cookie"} for name in (seen, ended))
    client.act(seen, subject=42, previous_subject="cookie")
    assert client.track(42, [seen, seen], metrics={"cost": 2}) == {seen: "accepted"}
    sqlite_api.settle(ended)

    statuses = client.track("cookie", [seen, unseen, ended], reward=30, feedback_id=1001)
    assert statuses == {seen: "accepted", unseen: "not_exposed", ended: "window_closed"}
    assert client.track(42, [seen], reward=30, feedback_id="1001") == {seen: "duplicate"}
    assert client.track(42, [seen], reward=-10, adjusts=1001) == {seen: "accepted"}
    assert client.track("", [seen], reward=1) == {seen: "not_exposed"}
    with pytest.raises(sdk.InvalidRequestError, match=f"{seen}: metrics.price"):
        client.track(42, [seen], metrics={"price": 1})
    [row] = sqlite_api.log(seen)
    assert (row["reward"], row["metrics"]) == (20, {"cost": 2})


def test_managing_keys(connect, admin_api):
    client = connect(admin_api.url, admin_api.key)
    made = client.create_key("reader", experiments=["shop"], note="charts")
    assert made.pop("key")
    assert made in client.list_keys()
    client.revoke_key(made["id"])
    assert made not in client.list_keys()
    with pytest.raises(sdk.NotFoundError):
        client.revoke_key(f"../experiments/{admin_api.create()}")

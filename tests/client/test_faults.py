"""What the plain clients do when the network or the server misbehaves."""

import asyncio
import json
import os
import socket
from datetime import date
from decimal import Decimal
from enum import Enum, IntEnum
from types import MappingProxyType
from uuid import UUID

import httpx
import numpy as np
import pytest

import longarm_client as sdk
from longarm_client._runners import _proxy
from longarm_client._values import as_context
from tests.client.wire import HANG_UP, SLOW_BODY, SLOW_HEAD, STALL, problem


def test_a_retry_sends_the_same_bytes(connect, wire):
    client = connect(wire.url)
    wire.mishaps += [HANG_UP, problem(503, "overloaded")]
    decision = client.act("checkout")
    wire.mishaps += [HANG_UP]
    assert client.feedback(decision, reward=1) == "accepted"

    acts, reports = wire.bodies("/act"), wire.bodies("/feedback")
    assert (acts, reports) == ([acts[0]] * 3, [reports[0]] * 2)
    assert len(json.loads(acts[0])["request_id"]) >= 22
    assert len(json.loads(reports[0])["feedback_id"]) >= 22


def test_a_retry_waits_as_long_as_it_was_asked_to(wire):
    wire.mishaps += [problem(429, "rate_limited", Retry_After="1")]
    with sdk.Client(wire.url, timeout=60) as client:
        client.act("checkout")
    assert wire.seen[1].at - wire.seen[0].at >= 1


@pytest.mark.parametrize("header", ["600", "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_a_wait_past_the_timeout_ends_the_call(connect, wire, header):
    wire.mishaps += [problem(503, "overloaded", Retry_After=header)]
    with pytest.raises(sdk.UnavailableError) as caught:
        connect(wire.url).act("checkout")
    assert caught.value.retry_after >= 600
    assert len(wire.seen) == 1


@pytest.mark.parametrize(
    ("status", "kind"),
    [
        (401, sdk.AccessError),
        (403, sdk.AccessError),
        (404, sdk.NotFoundError),
        (409, sdk.ConflictError),
        (410, sdk.WindowClosedError),
        (413, sdk.InvalidRequestError),
    ],
)
def test_a_refusal_is_raised_at_once_even_with_a_fallback(connect, wire, status, kind):
    wire.mishaps += [problem(status, "this")]
    with pytest.raises(kind, match="because this") as caught:
        connect(wire.url).act("checkout", fallback="control")
    assert (caught.value.status, caught.value.code, len(wire.seen)) == (status, "this", 1)


@pytest.mark.parametrize(
    "mishap",
    [HANG_UP, STALL, problem(503, "x"), (502, "<html>", {}), (200, "<html>", {}), (200, "[]", {})],
)
def test_an_outage_gives_the_fallback_whose_feedback_sends_nothing(connect, wire, mishap, caplog):
    client = connect(wire.url, timeout=0.2, retries=0)
    wire.mishaps += [mishap] * 2
    decision = client.act("checkout", fallback="control")
    results = client.act_batch([{"experiment": "a", "fallback": "b"}, {"experiment": "a"}])

    assert (decision.arm, decision.is_fallback, results[0].arm) == ("control", True, "b")
    assert isinstance(results[1], sdk.UnavailableError)
    assert client.feedback(decision, reward=1) == "ignored"
    assert client.feedback_batch([{"decision": decision, "reward": 1}]) == ["ignored"]
    assert wire.bodies("/feedback") == []
    assert "fallback arm of 'checkout'" in caplog.text


@pytest.mark.parametrize("mishap", [SLOW_HEAD, SLOW_BODY])
def test_the_timeout_is_a_deadline_for_an_answer_that_trickles_in(connect, wire, mishap):
    wire.mishaps += [mishap]
    with pytest.raises(sdk.UnavailableError) as caught:
        connect(wire.url, timeout=0.3, retries=0).act("checkout")
    assert caught.value.code == "timeout"


def test_a_private_decisions_bare_id_is_sent_no_outcome(connect, wire):
    client = connect(wire.url)
    with pytest.raises(sdk.PrivacyError):
        client.feedback("private-abc", reward=1)
    [result] = client.feedback_batch([{"decision": "private-abc", "reward": 1}])
    assert isinstance(result, sdk.PrivacyError)
    assert wire.seen == []


def test_an_async_client_works_on_one_event_loop_after_another(sqlite_api):
    privacy = {"epsilon": 1, "low": 0, "high": 1}
    for client, name in [
        (sdk.AsyncClient(sqlite_api.url, retries=0), sqlite_api.create()),
        (sdk.AsyncPrivateClient(sqlite_api.url, **privacy), sqlite_api.create(privacy=privacy)),
    ]:
        for _ in range(3):
            decision = asyncio.run(client.act(name))
            assert asyncio.run(client.feedback(decision, reward=1)) == "accepted"
        asyncio.run(client.aclose())


@pytest.fixture
def proxies(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    return monkeypatch.setenv


def test_the_environments_proxy_is_used_whatever_no_proxy_holds(connect, wire, proxies):
    proxies("HTTP_PROXY", wire.url.removeprefix("http://"))
    proxies("NO_PROXY", "fd00::/8,10.0.0.0/8,.inside.test")
    connect("http://longarm.test").request("GET", "/healthz")
    assert [seen.path for seen in wire.seen] == ["http://longarm.test/healthz"]
    assert _proxy(httpx.URL("http://longarm.inside.test:8000")) is None


def test_a_proxy_that_cannot_be_used_is_named_when_the_client_is_made(connect, proxies):
    proxies("HTTP_PROXY", "gopher://127.0.0.1")
    with pytest.raises(ValueError, match="proxy cannot be used"):
        connect("http://longarm.test")


def test_a_server_that_is_not_there_is_named_without_its_password(connect):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{unheard.getsockname()[1]}"
        with pytest.raises(sdk.UnavailableError, match=f"^cannot reach http://{host}: "):
            connect(f"http://me:secret@{host}", retries=0).report("checkout")


def test_what_is_not_safe_to_repeat_is_sent_once(connect, wire):
    wire.mishaps += [HANG_UP]
    with pytest.raises(sdk.UnavailableError):
        connect(wire.url).reset_experiment("checkout")
    assert len(wire.seen) == 1


def test_a_stream_that_breaks_off_is_an_error(wire):
    wire.mishaps += [(200, "one\n", {"Content-Length": 99})]
    with (
        sdk.Client(wire.url) as client,
        pytest.raises(sdk.UnavailableError),
        client.stream("/long") as response,
    ):
        list(response.iter_lines())


def test_a_batch_is_split_by_count_and_by_size(connect, wire):
    client = connect(wire.url)
    decisions = client.act_batch({"experiment": "a"} for _ in range(1001))
    client.act_batch([{"experiment": "a", "context": {"text": "x" * 400_000}}] * 3)
    assert [each.decision_id for each in decisions] == [f"d{n}" for n in range(1, 1002)]
    assert [len(json.loads(body)["requests"]) for body in wire.bodies("/act")] == [1000, 1, 2, 1]


def test_numbers_of_other_types_are_sent_and_nan_is_not(connect, wire):
    client = connect(wire.url)
    rewards = [np.float32(0.5), Decimal("9.99"), float("nan")]
    results = client.feedback_batch({"decision": "d", "reward": reward} for reward in rewards)
    assert [each["reward"] for each in json.loads(wire.seen[0].body)["requests"]] == [0.5, 9.99]
    assert isinstance(results[2], sdk.InvalidRequestError)
    assert "`reward`" in str(results[2])


def test_the_environment_gives_the_defaults(connect, wire, monkeypatch):
    monkeypatch.setenv("LONGARM_URL", wire.url + "/behind/a/proxy/")
    monkeypatch.setenv("LONGARM_KEY", "secret\n")
    connect().request("GET", "/healthz")
    connect(key="").request("GET", "healthz")
    assert [(seen.path, seen.key) for seen in wire.seen] == [
        ("/behind/a/proxy/healthz", "Bearer secret"),
        ("/behind/a/proxy/healthz", None),
    ]


@pytest.mark.parametrize("name", ["", "..", "a/report", "a?b"])
def test_a_name_cannot_reach_another_route(wire, name):
    with sdk.Client(wire.url) as client, pytest.raises(sdk.InvalidRequestError):
        client.delete_experiment(name)
    assert wire.seen == []


@pytest.mark.parametrize("url", ["localhost:8000", "http://", "http://localhost:port"])
def test_a_bad_url_is_refused_at_once(url):
    with pytest.raises(ValueError, match="the server's URL"):
        sdk.Client(url)


def test_a_context_is_read_as_its_json_would_be():
    colour, size = Enum("Colour", {"RED": "red"}, type=str).RED, IntEnum("Size", ["S"]).S
    context = {1: colour, None: (size, np.float64(0.5)), "rows": np.eye(2), "yes": np.True_}
    context |= {UUID(int=0): MappingProxyType({"price": Decimal("1.5")})}
    assert repr(as_context(context)) == repr(
        {"1": "red", "null": [1, 0.5], "rows": [[1.0, 0.0], [0.0, 1.0]], "yes": True}
        | {str(UUID(int=0)): {"price": 1.5}}
    )
    context["itself"] = context
    for bad in (context, {"x": [float("nan")]}, {"x": {1}}, {(1, 2): 1}, [1]):
        with pytest.raises(sdk.InvalidRequestError, match="context"):
            as_context(bad)


def test_ids_and_dates_are_sent_as_text(connect, wire):
    client, user = connect(wire.url), UUID(int=7)
    context = {"day": date(2026, 1, 31), "ids": [2**63, np.int64(2**60), user], "size": 10**15}
    client.act("a", context=context, subject=42, previous_subject=user, request_id=np.int64(0))
    client.feedback(experiment="a", subject=user, reward=1, feedback_id=1001, adjusts=1000)
    client.act("a", subject="", previous_subject="")
    act, feedback, anonymous = (json.loads(seen.body) for seen in wire.seen)
    assert act == {
        "experiment": "a",
        "context": {"day": "2026-01-31", "ids": [str(2**63), str(2**60), str(user)], "size": 1e15},
        "subject": "42",
        "previous_subject": str(user),
        "request_id": "0",
    }
    ids = [feedback[name] for name in ("subject", "feedback_id", "adjusts")]
    assert ids == [str(user), "1001", "1000"]
    assert anonymous.keys() == {"experiment", "request_id"}


@pytest.mark.parametrize(
    ("options", "ranking", "backups"),
    [
        ({"baseline": "a"}, "", ""),
        ({"baseline": "b", "fallback": "a", "count": 2}, "a", ""),
        ({"baseline": ["a", "b", "c"], "count": 2}, "ab", ""),
        ({"fallback": ["a", "b", "c"], "backups": 1}, "", "b"),
    ],
)
def test_a_fallback_has_the_shape_that_was_asked_for(connect, wire, options, ranking, backups):
    wire.mishaps += [HANG_UP]
    decision = connect(wire.url, retries=0).act("home", **options)
    assert decision.arm == "a"
    assert [each.arm for each in decision.ranking] == list(ranking)
    assert [each.arm for each in decision.backups] == list(backups)
    assert all(each.is_fallback for each in [decision, *decision.ranking, *decision.backups])

"""The leaks that correct noise leaves open, judged by the bytes on the wire."""

import copy
import json
import pickle
import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from longarm_client import InvalidRequestError, PrivacyError, PrivateClient, UnavailableError
from longarm_client._private import samplers
from tests.client.wire import HANG_UP, problem, until

PRIVACY = {"epsilon": 1, "low": 0, "high": 1, "mechanism": "laplace"}
# Flips with a chance of 4e-44, so that a test can read the outcome off the wire.
FAINT = {"epsilon": 100, "low": 0, "high": 1, "mechanism": "one-bit"}


@pytest.fixture
def private(connect, wire):
    def make(privacy=PRIVACY, **options):
        wire.decision["privacy"] = privacy
        return connect(wire.url, **privacy, **options)

    return make


@pytest.fixture
def store(tmp_path):
    return tmp_path / "privacy.db"


def scheduled(wire):
    return [each for body in wire.bodies("/feedback") for each in json.loads(body)["requests"]]


def test_only_an_id_and_an_integer_are_sent_whatever_the_outcome(private, wire):
    client = private()
    outcomes = [0.314159, float("nan"), float("-inf"), 10**400, None, "text", object()]
    for outcome in outcomes:
        client.feedback(client.act("dosage"), loss=outcome)
    assert len(wire.bodies("/feedback")) == len(outcomes)
    for body in wire.bodies("/feedback"):
        assert re.fullmatch(rb'{"decision_id":"d\d+","noised":-?\d+}', body)


def test_no_error_log_or_file_repeats_the_outcome(private, wire, store, caplog):
    caplog.set_level("DEBUG")
    client = private(store=store)
    decision = client.act("dosage", subject="me")
    wire.mishaps += [problem(410, "window_closed")]
    with pytest.raises(Exception, match="window_closed") as caught:
        client.feedback(decision, loss=0.314159265)
    said = [caplog.text, repr(caught.value), repr(decision), repr(wire.seen), store.read_bytes()]
    assert "314159265" not in str(said)


def test_retries_and_a_second_value_resend_the_first_bytes(private, wire):
    client = private(retries=1)
    decision = client.act("dosage")
    wire.mishaps += [HANG_UP, HANG_UP]
    with pytest.raises(UnavailableError):
        client.feedback(decision, loss=0)
    client.feedback(decision, loss=1)
    client.feedback(copy.copy(decision), loss=0.5)
    assert wire.bodies("/feedback") == [wire.bodies("/feedback")[0]] * 4


def test_a_repeated_id_does_not_share_noise(private, wire):
    """Five equal draws have a chance below 1e-13."""
    client = private()
    wire.decision["decision_id"] = "same"
    for _ in range(5):
        client.feedback(client.act("dosage"), loss=0)
    assert len(set(wire.bodies("/feedback"))) > 1


def test_only_the_handle_itself_can_report(private, connect, wire):
    client = private()
    decision = client.act("dosage")
    plain = connect(wire.url)
    for duplicate in (pickle.dumps, copy.deepcopy):
        with pytest.raises(TypeError):
            duplicate(decision)
    for reporter, what in [
        (client, decision.decision_id),
        (client, plain.act("dosage")),
        (private(), decision),
        (plain, decision),
    ]:
        with pytest.raises(PrivacyError):
            reporter.feedback(what, loss=0.3)
    assert wire.bodies("/feedback") == []


def test_the_noise_is_drawn_before_the_server_hears_anything(private, wire, monkeypatch):
    requests_seen = []
    monkeypatch.setattr(
        samplers, "discrete_laplace", lambda rate: requests_seen.append(len(wire.seen)) or 0
    )
    client = private()
    client.feedback(client.act("dosage"), loss=0.3)
    assert requests_seen == [0]


@pytest.mark.parametrize(
    "change", [{"epsilon": 2}, {"low": -1}, {"high": 9}, {"mechanism": "one-bit"}, None]
)
def test_nothing_is_reported_to_a_server_that_names_other_terms(private, wire, store, change):
    client = private(store=store)
    wire.decision["privacy"] = change and PRIVACY | change
    with pytest.raises(PrivacyError, match="pinned"):
        client.act("dosage", report_after=1e-6, default=0, fallback="control")
    private(store=store).close()  # which would deliver anything that had been stored
    assert [seen.path for seen in wire.seen] == ["/act"]


def test_a_loss_is_never_sent_as_a_reward(private, wire):
    wire.decision["objective"] = "reward"
    client = private()
    with pytest.raises(InvalidRequestError, match="objective is `reward`"):
        client.feedback(client.act("dosage"), loss=0.3)
    assert wire.bodies("/feedback") == []


def test_nothing_is_sent_past_the_budget_after_a_restart_either(private, wire, store):
    options = {"privacy": PRIVACY | {"epsilon": 0.1}, "budget": 0.3, "store": store, "retries": 0}
    client = private(**options)
    wire.mishaps += [HANG_UP]
    assert client.act("dosage", fallback="control").is_fallback  # and costs nothing
    decisions = client.act_batch([{"experiment": "dosage", "fallback": "control"}] * 4)
    assert [each.is_fallback for each in decisions] == [False, False, False, True]
    assert len(json.loads(wire.seen[-1].body)["requests"]) == 3
    client.close()

    wire.seen.clear()
    client = private(**options)
    with pytest.raises(PrivacyError, match="budget is spent"):
        client.act("dosage")
    assert wire.seen == []
    assert not client.act("dosage", subject="another person").is_fallback


def test_clients_that_share_a_store_share_the_budget(wire, store):
    def spend(_):
        with PrivateClient(wire.url, **PRIVACY, budget=5, store=store, timeout=60) as client:
            return sum(not client.act("dosage", fallback="x").is_fallback for _ in range(4))

    wire.decision["privacy"] = PRIVACY
    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(spend, range(4))) == len(wire.seen) == 5


@pytest.mark.parametrize(("budget", "acts"), [(1, 1), (2, 3)])
def test_a_sticky_decision_is_charged_and_reported_once(private, wire, store, budget, acts):
    wire.decision["decision_id"] = "sticky"
    for loss in (0, 1, 0.5):
        client = private(budget=budget, store=store)
        client.feedback(client.act("dosage", subject="me"), loss=loss)
    assert wire.bodies("/feedback") == [wire.bodies("/feedback")[0]] * 3
    assert len(wire.bodies("/act")) == acts


def test_every_scheduled_decision_is_reported_once_and_not_early(private, wire, store):
    client = private(FAINT, store=store)
    due = time.time() + 2
    visit = {"experiment": "shop", "report_after": 2, "default": 0}
    idle, *_ = client.act_batch([visit, visit | {"subject": "buyer"}])
    till = private(FAINT, store=store)
    assert till.recall("shop", "a stranger") is None
    assert till.feedback(till.recall("shop", "buyer"), reward=1) == "scheduled"
    till.close()
    until(lambda: len(scheduled(wire)) == 2)
    assert client.feedback(idle, reward=1) == "ignored"
    client.close()
    private(FAINT, store=store).close()

    assert [each["noised"] for each in scheduled(wire)] == [0, 1]
    assert all(seen.at >= due for seen in wire.seen[1:])


@pytest.mark.thorough
def test_closing_sends_nothing_and_the_next_start_sends_what_is_due(private, wire, store):
    client = private(store=store)
    client.act("shop", report_after=2, default=0)
    client.close()
    assert scheduled(wire) == []
    time.sleep(2)
    wire.mishaps += [problem(503, "overloaded")]
    for _ in range(3):
        private(store=store, retries=0).close()
    refused, accepted = wire.bodies("/feedback")
    assert refused == accepted


def test_what_must_outlast_a_restart_needs_a_store(private, tmp_path):
    with pytest.raises(ValueError, match="needs a `store`"):
        private(budget=1)
    with pytest.raises(ValueError, match="needs a `store`"):
        private().act("shop", report_after=1, default=0)
    (tmp_path / "notes.txt").write_text("This file is something else. " * 9)
    with pytest.raises(PrivacyError, match="cannot use the store"):
        private(store=tmp_path / "notes.txt")

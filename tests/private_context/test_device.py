"""What a device whose context is private puts on the wire, against a server that may lie."""

import json
import re
import time

import pytest

from longarm_client import InvalidRequestError, PrivacyError, UnavailableError, WindowClosedError
from tests.client.test_forks import run
from tests.client.wire import HANG_UP, problem, until
from tests.private_context.devices import (
    ARMS,
    DECLARED,
    FAINT,
    PATIENT,
    PRIVACY,
    reports_on,
    symbol,
    table,
)

PATIENTS_CELL = 4


@pytest.fixture
def device(connect, wire):
    def make(privacy=PRIVACY, **options):
        wire.table = wire.table or table(privacy)
        return connect(wire.url, **privacy, **options)

    return make


@pytest.fixture
def store(tmp_path):
    return tmp_path / "privacy.db"


def test_no_request_holds_the_context_the_arm_the_subject_or_the_outcome(device, wire, store):
    client = device(store=store)
    client.feedback(client.act("reminder", subject="patient-7", context=PATIENT), reward=0.314159)
    client.act("reminder", subject="patient-8", context=PATIENT, report_after=0.01, default=0.2718)
    until(lambda: len(reports_on(wire)) == 2)

    sent = " ".join(f"{seen.path} {seen.headers} {seen.body}" for seen in wire.seen)
    for secret in [*DECLARED, *PATIENT.values(), *ARMS, "patient", "0.314159", "0.2718"]:
        assert not re.search(rf"\b{re.escape(secret)}\b", sent)
    assert [seen.path for seen in wire.seen[:1]] == ["/experiments/reminder/private-policy"]
    for report in reports_on(wire):
        assert list(report) == ["experiment", "report_id", "version", "symbols"]
        assert sorted(report["symbols"]) == ["0"] * 21 + ["1"] * 3


def test_the_arm_follows_the_cells_row_and_the_symbol_stands_for_all_three(device, wire):
    weights = [[1, 0]] * 6
    weights[PATIENTS_CELL] = [0, 7]
    wire.table = table(FAINT, weights=weights)
    client = device(FAINT)
    contexts = PATIENT, {"condition": "migraine", "age": "young"}
    first, second = client.act_batch({"experiment": "x", "context": one} for one in contexts)
    assert (first.arm, first.payload, first.probability) == ("strict", {"tone": 2}, 1)
    client.feedback_batch([{"decision": first, "reward": 5}, {"decision": second, "reward": 0}])
    assert [one["symbols"] for one in reports_on(wire)] == [symbol(4, 1, 1), symbol(2, 0, 0)]


@pytest.mark.parametrize(
    ("context", "words"),
    [
        (PATIENT | {"condition": "leprosy"}, "'condition' has a value that was not declared"),
        ({"age": "young"}, "'condition' is missing"),
        (None, "'age' is missing"),
        (PATIENT | {"name": "leprosy"}, "'name' was not declared"),
    ],
)
def test_what_was_not_declared_is_refused_before_anything_is_sent(device, wire, context, words):
    with pytest.raises(InvalidRequestError, match=words) as refusal:
        device().act("reminder", context=context, fallback="gentle")
    assert "leprosy" not in str(refusal.value)
    assert wire.seen == []


@pytest.mark.parametrize(
    "lie", [{"epsilon": 9}, {"context": DECLARED | {"age": ["young"]}}, {"context": None}]
)
def test_other_settings_are_refused_even_with_a_fallback(device, wire, lie):
    wire.table = table(PRIVACY | lie)
    with pytest.raises(PrivacyError, match="pinned"):
        device().act("reminder", context=PATIENT, fallback="gentle")


@pytest.mark.parametrize(
    "flaw",
    [
        *({"weights": [row, *[[1, 1]] * 5]} for row in ([0, 0], [1], [-1, 2], ["1", 1], None)),
        *({"subset_size": size} for size in (0, 24, 2.5)),
        {"weights": [[1, 1]] * 5},
        {"payloads": [None]},
        {"keys": ["age"]},
    ],
)
def test_a_flaw_anywhere_in_a_table_stops_every_cell_alike(device, wire, flaw):
    wire.table = table(**flaw)
    assert device().act("reminder", context=PATIENT, fallback="gentle").is_fallback


def test_a_retry_and_a_second_outcome_resend_the_first_report(device, wire):
    client = device(retries=0)
    decision = client.act("reminder", context=PATIENT)
    wire.mishaps.append(HANG_UP)
    with pytest.raises(UnavailableError):
        client.feedback(decision, reward=1)
    client.feedback(decision, reward=0)
    assert len(set(bodies := wire.bodies("/private-report"))) == 1 < len(bodies)


def test_a_subject_keeps_one_arm_one_charge_and_one_report_through_a_pause(device, wire, store):
    client = device(FAINT, budget=100, store=store, refresh_seconds=0.01)

    def visit():
        return client.act("reminder", subject="patient-7", context=PATIENT)

    own = visit()
    assert {visit().arm for _ in range(10)} == {own.arm}
    [other] = set(ARMS) - {own.arm}
    wire.table = table(FAINT, arms=[other], payloads=[None], weights=[[1]] * 6)
    until(lambda: visit().arm == other)
    client.feedback(visit(), reward=1)
    client.feedback(own, reward=0)
    sent = {(one["report_id"], one["symbols"]) for one in reports_on(wire)}
    assert sent == {(own.decision_id, symbol(PATIENTS_CELL, ARMS.index(own.arm), 1))}


def test_the_budget_ends_the_reports(device, store):
    client = device(budget=4, store=store)
    made = [client.act("reminder", context=PATIENT, fallback="gentle") for _ in range(3)]
    assert [one.is_fallback for one in made] == [False, False, True]


def test_another_process_revises_a_scheduled_report_and_sends_nothing(device, wire, store):
    first = device(FAINT, store=store)
    shown = first.act("x", subject="patient-7", context=PATIENT, report_after=1.5, default=0)
    second = device(FAINT, store=store)
    recalled = second.recall("x", "patient-7")
    assert (recalled.arm, recalled.payload) == (shown.arm, shown.payload)
    assert second.feedback(recalled, reward=1) == "scheduled"
    assert len(wire.seen) == 1
    until(lambda: reports_on(wire))
    assert reports_on(wire)[0]["symbols"] == symbol(PATIENTS_CELL, ARMS.index(shown.arm), 1)


def test_it_keeps_deciding_in_an_outage_and_after_a_restart_in_one(device, wire, store):
    client = device(store=store, refresh_seconds=0.01, retries=0)
    client.act("reminder", context=PATIENT)
    wire.mishaps.extend([problem(503, "overloaded")] * 10_000)
    until(lambda: len(wire.mishaps) < 9_998)
    for one in client, device(store=store, retries=0):
        assert not one.act("reminder", context=PATIENT, fallback="gentle").is_fallback


def test_with_no_table_it_plays_the_fallback_until_one_comes(device, wire):
    client = device(retries=0, refresh_seconds=0.01)
    wire.mishaps.append(HANG_UP)
    assert client.act("reminder", context=PATIENT, fallback="gentle").is_fallback
    until(lambda: not client.act("reminder", context=PATIENT, fallback="gentle").is_fallback)


def test_a_report_after_the_window_is_not_sent(device, wire):
    wire.table = table(window_seconds=0.001)
    client = device()
    decision = client.act("reminder", context=PATIENT)
    time.sleep(0.01)
    with pytest.raises(WindowClosedError):
        client.feedback(decision, reward=1)
    assert reports_on(wire) == []


def test_forked_children_share_no_report(wire):
    wire.table = table()
    body = f"""
        client = PrivateClient(url, **{json.dumps(PRIVACY)}, refresh_seconds=0.01)
        before = client.act(name, context={PATIENT})

        def work(number):
            client.feedback(client.act(name, context={PATIENT}), reward=1)
            try:
                client.feedback(before, reward=1)
            except PrivacyError as error:
                return error.code

        in_children(work)
    """
    assert run(body, wire.url) == ["no_handle"] * 4
    assert len({one["report_id"] for one in reports_on(wire)}) == 4

import json
import uuid

import pytest

from tests.support.api import eventually, serving
from tests.support.clock import Clock

FLAGS = "/ofrep/v1/evaluate/flags"


def evaluate(api, key, flag=None, subject="visitor"):
    """One flag, or all of them."""
    path, headers = f"{FLAGS}/{flag}" if flag else FLAGS, {"X-API-Key": key}
    return api.post(path, json={"context": {"targetingKey": subject}}, headers=headers)


def assert_failure(response, status, code, words):
    assert (response.status_code, response.json()["errorCode"]) == (status, code), response.text
    assert words in response.json()["errorDetails"]


def test_bulk_evaluation_is_no_exposure_until_the_flag_is_evaluated(admin_api, anonymous, make_key):
    name = admin_api.create()
    key = make_key(name)
    [loaded] = evaluate(anonymous, key).json()["flags"]
    assert evaluate(anonymous, key).json() == {"flags": [loaded]}
    assert admin_api.report(name)["decisions"] == 0

    assert evaluate(anonymous, key, name).json() == loaded
    assert admin_api.report(name)["decisions"] == 1


def test_in_bulk_one_flag_fails_alone(admin_api, anonymous, make_key):
    good, armless = admin_api.create(), admin_api.create(arms=[])
    flags = evaluate(anonymous, make_key(good, armless, "missing")).json()["flags"]
    assert {flag["key"]: flag.get("errorCode") for flag in flags} == {
        good: None,
        armless: "GENERAL",
        "missing": "FLAG_NOT_FOUND",
    }


def test_in_bulk_a_key_that_is_not_limited_gets_every_flag(tmp_path):
    with serving(f"sqlite:///{tmp_path}/longarm.db") as api:
        assert evaluate(api, "").json() == {"flags": []}
        api.create("second")
        api.create("first")
        assert [flag["key"] for flag in evaluate(api, "").json()["flags"]] == ["first", "second"]


def test_a_client_key_may_do_no_more_than_it_may_natively(admin_api, anonymous, make_key):
    name, other = admin_api.create(), admin_api.create()
    key, subject = make_key(name, role="client"), "visitor-" + str(uuid.uuid4())
    by_server = admin_api.act(name, subject=subject)

    by_client = evaluate(anonymous, key, name, subject).json()
    assert by_client["metadata"]["decision_id"] != by_server["decision_id"]
    assert_failure(evaluate(anonymous, key, name, "user-42"), 403, "GENERAL", "random")
    assert_failure(evaluate(anonymous, key, other, subject), 403, "GENERAL", "limited to other")
    [in_bulk] = evaluate(anonymous, key, None, "user-42").json()["flags"]
    assert "random" in in_bulk["errorDetails"]

    unlimited = make_key(role="client")
    assert_failure(evaluate(anonymous, unlimited, None, subject), 403, "GENERAL", "may not list")


def test_each_flag_in_bulk_counts_towards_the_rate_limit(anonymous, make_key):
    key = make_key(*(f"missing-{number}" for number in range(1000)), role="client")
    assert evaluate(anonymous, key).status_code == 200
    response = evaluate(anonymous, key)
    assert_failure(response, 429, "GENERAL", "too many requests")
    assert int(response.headers["Retry-After"]) > 0


@pytest.mark.parametrize("flag", ["any", None])
def test_a_key_that_may_not_act_is_refused(anonymous, make_key, flag):
    assert_failure(evaluate(anonymous, "wrong", flag), 401, "GENERAL", "key is wrong")
    assert_failure(evaluate(anonymous, make_key(role="reader"), flag), 403, "GENERAL", "reader")


@pytest.mark.parametrize("flag", ["missing", "a%2Fb", "a%0Ab", "%00", "x" * 257])
def test_any_name_but_an_experiment_s_is_not_found(sqlite_api, flag):
    assert_failure(evaluate(sqlite_api, "", flag), 404, "FLAG_NOT_FOUND", "no experiment")


def with_context(**context):
    return json.dumps({"context": context})


@pytest.mark.parametrize(("path", "key"), [(f"{FLAGS}/any", "any"), (FLAGS, None)])
@pytest.mark.parametrize(
    ("body", "code", "words"),
    [
        ("{", "PARSE_ERROR", "not JSON"),
        ("{}", "TARGETING_KEY_MISSING", "targetingKey"),
        (with_context(targetingKey=""), "TARGETING_KEY_MISSING", "targetingKey"),
        (with_context(targetingKey=None), "TARGETING_KEY_MISSING", "targetingKey"),
        (with_context(targetingKey=42), "INVALID_CONTEXT", "context.targetingKey"),
        (with_context(targetingKey="v", x=float("nan")), "INVALID_CONTEXT", "finite"),
        (with_context(targetingKey="v", **{"\ud800": 1}), "INVALID_CONTEXT", "surrogate"),
        ('{"context": []}', "INVALID_CONTEXT", "JSON object"),
    ],
)
def test_a_bad_body_is_told_its_fault(sqlite_api, path, key, body, code, words):
    response = sqlite_api.post(path, content=body)
    assert_failure(response, 400, code, words)
    assert response.json().get("key") == key


def test_a_flag_of_numbers_has_one_type_and_takes_a_large_id(sqlite_api):
    arms = [{"name": "none", "payload": 0}, {"name": "half", "payload": 0.5}]
    path = f"/ofrep/v1/evaluate/flags/{sqlite_api.create(arms=arms)}"
    contexts = ({"targetingKey": f"user-{n}", "account": 2**63} for n in range(30))
    values = [sqlite_api.ok("POST", path, {"context": one})["value"] for one in contexts]
    assert {repr(value) for value in values} == {"0.0", "0.5"}


def test_a_flag_that_is_read_after_its_window_still_counts(database_url, tmp_path):
    clock = Clock(tmp_path)
    with serving(database_url, clock=clock) as api:
        name = api.create(feedback={"window_seconds": 600, "default": 0})
        body = {"context": {"targetingKey": "u"}}
        [flag] = api.ok("POST", "/ofrep/v1/evaluate/flags", body)["flags"]
        clock.move(3_600)
        eventually(lambda: api.report(name)["deferred"] == 0)
        api.ok("POST", "/activate", {"decision_id": flag["metadata"]["decision_id"]})
        assert api.feedback(flag["metadata"], reward=5) == "accepted"
        clock.move(3_600)
        report = api.settle(name)
    assert (report["decisions"], report["learned"], report["deferred"]) == (1, 1, 0)
    assert [arm["mean"] for arm in report["arms"] if arm["learned"]] == [5]

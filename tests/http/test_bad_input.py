"""Bad input gets a problem document that names the cause, and changes nothing."""

import json

import pytest

from tests.support.api import assert_refused


def nested(levels):
    return json.loads('{"x":' * levels + "1" + "}" * levels)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ('"reward": "0.9"', ["reward", "number"]),
        ('"reward": true', ["reward", "number"]),
        ('"rewrad": 1', ["rewrad", "unknown field"]),
        ('"reward": null', ["reward", "required"]),
        ('"reward": NaN', ["reward", "finite"]),
        ('"reward": -Infinity', ["reward", "finite"]),
        ('"reward": 1e999', ["reward"]),
        ('"reward": 1e308', ["reward"]),
        ('"reward": 1' + "0" * 400, ["reward"]),
        ('"reward": 1' + "0" * 5000, ["digits"]),
        ('"loss": 1', ["loss", "send `reward`"]),
        ('"noised": 1', ["noised", "send `reward`"]),
        ('"reward": 101', ["bounds"]),
        ('"reward": 1, "scale": 0', ["scale"]),
        ('"reward": 1, "subject": "s"', ["exactly one"]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_feedback_is_refused_and_never_dropped(sqlite_api, fields, words):
    name = sqlite_api.create(feedback={"bounds": [0, 100]})
    decision = sqlite_api.act(name)
    body = f'{{"decision_id": "{decision["decision_id"]}", {fields}}}'
    assert_refused(sqlite_api.post("/feedback", content=body), 422, "invalid_request", *words)
    assert sqlite_api.feedback(decision, reward=5) == "accepted"


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"arms": []}, ["arms"]),
        ({"arms": ["a", "a"]}, ["'a'", "more than once"]),
        ({"arms": [""]}, ["arms[0].name"]),
        ({"arms": ["a", 3]}, ["arms[1]"]),
        ({"arms": [str(number) for number in range(1001)]}, ["arms", "1000"]),
        ({"arms": [{"name": "a", "features": ["x"]}]}, ["arms[0].features", "list of numbers"]),
        ({"arms": [{"name": "a", "features": [2e15]}]}, ["arms[0].features", "1e+15"]),
        ({"arms": [{"name": "a", "payload": float("inf")}]}, ["arms[0].payload", "finite"]),
        ({"context": [1]}, ["context"]),
        ({"context": {"x": float("nan")}}, ["context", "finite"]),
        ({"context": {"x": 1e30}}, ["context", "1e+15"]),
        ({"context": {"\0": 1}}, ["context", "NUL"]),
        ({"context": nested(32)}, ["context", "32"]),
        ({"subject": "\0"}, ["subject", "NUL"]),
        ({"subject": "\ud800"}, ["subject", "surrogate"]),
        ({"context": {"x": "\ud800"}}, ["context", "surrogate"]),
        ({"subject": True}, ["subject", "integer, or text"]),
        ({"subject": 1.5}, ["subject", "integer, or text"]),
        ({"subject": 10**256}, ["subject", "256"]),
        ({"request_id": "r" * 257}, ["request_id", "256"]),
        ({"colour": "red"}, ["colour", "unknown field"]),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_bad_act_makes_no_decision(sqlite_api, fields, words):
    name = sqlite_api.create()
    response = sqlite_api.post("/act", content=json.dumps({"experiment": name, **fields}))
    assert_refused(response, 422, "invalid_request", *words)
    assert sqlite_api.report(name)["decisions"] == 0


def test_integer_ids_are_taken_as_text(sqlite_api):
    name, large = sqlite_api.create(feedback={"combine": "sum"}), 2**63 + 1
    context = {"user": large, "seen": [-large], "amount": 10**15}
    first = sqlite_api.act(name, subject=large, request_id=0, context=context)
    assert sqlite_api.act(name, subject=7, previous_subject=str(large)) == first
    assert sqlite_api.feedback(first, reward=5, feedback_id=1001) == "accepted"
    reports = [
        {"request_id": "0", "feedback_id": "1001", "reward": 5},
        {"subject": 7, "adjusts": 1001, "reward": -1},
    ]
    results = sqlite_api.batch("/feedback", [{"experiment": name} | one for one in reports])
    assert results == [{"status": "duplicate"}, {"status": "accepted"}]
    [row] = sqlite_api.log(name)
    assert (row["subject"], row["request_id"]) == (str(large), "0")
    assert row["context"] == {"user": str(large), "seen": [str(-large)], "amount": 10**15}
    assert sqlite_api.ok("POST", f"/experiments/{name}/erase", {"subject": 7}) == {"decisions": 1}


def test_what_is_just_within_the_limits_is_stored_whole(api):
    name = api.create(arms=["😀" * 256], objective="loss")
    context = nested(31) | {"'; DROP TABLE decisions; --": -1e15, "tiny": 5e-324}
    for loss in (1e15, -1e15, 5e-324):
        api.feedback(
            api.act(name, context=context, request_id=f"{loss}".ljust(256, "😀")), loss=loss
        )
    assert [(row["context"], row["loss"]) for row in api.log(name)] == [
        (context, loss) for loss in (1e15, -1e15, 5e-324)
    ]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"learner": {"kind": "magic"}}, ["learner", "magic", "ftpl"]),
        ({"learner": {"kind": "ftpl"}}, ["learner", "`scale` is required"]),
        ({"learner": {"kind": "ftpl", "scale": 1, "moment": 1}}, ["moment"]),
        ({"objective": "profit"}, ["objective"]),
        ({"feedback": {"window_seconds": 0}}, ["feedback.window_seconds"]),
        ({"feedback": {"bounds": [2, 1]}}, ["bounds"]),
        ({"holdout": {"arm": "z", "share": 0.1}}, ["holdout.arm", "'z'"]),
        ({"arms": [{"name": "a", "features": [1]}, {"name": "b", "features": [1, 2]}]}, ["'b'"]),
        ({"seed": 1.5}, ["seed"]),
        ({"\ud800": 1}, []),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_bad_settings_create_nothing(sqlite_api, unique_name, settings, words):
    body = json.dumps({"arms": ["a", "b"], "learner": {"kind": "uniform"}} | settings)
    path = f"/experiments/{unique_name}"
    assert_refused(sqlite_api.put(path, content=body), 422, "invalid_request", *words)
    assert sqlite_api.get(path).status_code == 404


@pytest.mark.parametrize(("method", "path"), [("POST", "/act"), ("PUT", "/experiments/x")])
@pytest.mark.parametrize(
    ("body", "status", "code"),
    [
        (b"", 400, "malformed_json"),
        (b'{"experiment": ', 400, "malformed_json"),
        (b"\xff\xfe", 400, "malformed_json"),
        (b"null", 422, "invalid_request"),
        (b"[]", 422, "invalid_request"),
        (b"[" * 100_000, 422, "invalid_request"),
        (b" " * (2**20 + 1), 413, "body_too_large"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_body_that_is_no_request(sqlite_api, method, path, body, status, code):
    assert_refused(sqlite_api.request(method, path, content=body), status, code)


def test_the_size_limit_holds_without_a_content_length(sqlite_api):
    chunks = (b" " * 2**16 for _ in range(17))
    assert_refused(sqlite_api.post("/act", content=chunks), 413, "body_too_large")


def test_a_batch_has_at_most_1000_items(sqlite_api):
    response = sqlite_api.post("/act/batch", json={"requests": [{"experiment": "x"}] * 1001})
    assert_refused(response, 422, "invalid_request", "requests", "1000")


def test_paths_and_queries_are_checked_too(sqlite_api):
    assert_refused(sqlite_api.get("/experiments/-x"), 422, "invalid_request", "name")
    assert_refused(sqlite_api.get("/experiments/x%0A"), 422, "invalid_request", "name")
    assert_refused(sqlite_api.get("/experiments?limit=0"), 422, "invalid_request", "limit")
    assert_refused(sqlite_api.get("/experiments?limt=5"), 422, "invalid_request", "limt")
    assert_refused(sqlite_api.get("/nowhere"), 404, "not_found")
    wrong_method = sqlite_api.post("/experiments/x")
    assert_refused(wrong_method, 405, "method_not_allowed")
    assert wrong_method.headers["allow"] == "DELETE, GET, PATCH, PUT"

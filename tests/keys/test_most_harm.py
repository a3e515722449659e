"""The most that one key of each role can do, as docs/reference/keys.md states it.

`test_routes.py` shows which routes each role reaches, and `test_rate_limit.py` a client's minute.
"""

import secrets
import time
from datetime import UTC, datetime

import pytest

from tests.local_decisions.uploads import made, policy_of, try_upload, upload
from tests.support.api import assert_refused, holding

EVER = {"start": "2000-01-01T00:00:00Z", "end": "2100-01-01T00:00:00Z"}


@pytest.fixture
def name(admin_api):
    """With default settings."""
    return admin_api.create(learner={"kind": "auto"})


def probabilities(api, name):
    return api.act(name, distribution=True)["distribution"]


def codes(results):
    return {one.get("status") or one["error"]["code"] for one in results}


def void(api, name, period=EVER):
    assert api.finish(name, api.ok("POST", f"/experiments/{name}/void", period))["status"] == "done"


def test_a_client_key_makes_decisions_and_teaches_nothing(admin_api, name):
    policy = policy_of(admin_api, name)
    with holding(admin_api, "client") as client:
        assert_refused(client.get(f"/experiments/{name}/policy"), 403, "forbidden", "`local`")
        for sent in ({"decisions": [made(policy)]}, {"dropped": {"id": "x", "decisions": 9}}):
            assert_refused(try_upload(client, name, policy, **sent), 403, "forbidden", "`local`")
        rankings = {"requests": [{"experiment": name, "count": 2}] * 750}
        assert_refused(client.post("/act/batch", json=rankings), 403, "forbidden", "1,500")
        decisions = client.act_many(name, 1_000)
        refused = client.post("/act/batch", json={"requests": [{"experiment": name}] * 1_000})
    assert_refused(refused, 429, "rate_limited")
    assert 1 <= int(refused.headers["retry-after"]) <= 10

    with holding(admin_api, "client") as client:
        reports = [{"decision_id": one["decision_id"], "reward": 1} for one in decisions]
        assert codes(client.batch("/feedback", reports)) == {"forbidden"}
    report = admin_api.report(name)
    assert [report[count] for count in ("decisions", "learned", "dropped")] == [1_000, 0, 0]
    assert probabilities(admin_api, name) == pytest.approx({"a": 0.5, "b": 0.5})


@pytest.mark.parametrize(
    ("settings", "local", "is_allowed"),
    [
        ({}, False, True),
        ({"feedback": {"default": 0}}, False, False),
        ({"metrics": {"paid": {"default": 0}}}, False, False),
        ({"feedback": {"default": 0, "bounds": [0, 1]}}, False, True),
        ({"feedback": {"default": 0}}, True, True),
    ],
)
def test_a_client_key_cannot_pick_the_arms_that_get_a_default(
    admin_api, settings, local, is_allowed
):
    request = {"experiment": admin_api.create(**settings), "request_id": secrets.token_hex(16)}
    with holding(admin_api, "client", local=local) as client:
        client.ok("POST", "/act", request)
        withdrawn = client.ok("POST", "/withdraw", {"requests": [request]})["results"]
        deferred = client.post("/act", json={"experiment": request["experiment"], "deferred": True})
    assert codes(withdrawn) == {"accepted" if is_allowed else "forbidden"}
    assert deferred.status_code == (200 if is_allowed else 403)


@pytest.mark.thorough
def test_a_local_client_key_pays_before_its_upload_counts(admin_api):
    name = admin_api.create(feedback={"bounds": [0, 1]})
    with holding(admin_api, "client", local=True) as page:
        policy = policy_of(page, name)
        decisions = [made(policy) for _ in range(300)]
        reports = [{"decision_id": one["decision_id"], "reward": 1, "at": 0} for one in decisions]
        refused = try_upload(page, name, policy, decisions, reports=reports)
        assert_refused(refused, 429, "rate_limited")
        assert admin_api.report(name)["decisions"] == 0
        time.sleep(int(refused.headers["retry-after"]))
        assert {*upload(page, name, policy, decisions, reports=reports)} == {"accepted"}


def test_claiming_tiny_probabilities_shuts_nobody_out_for_long(admin_api, name):
    with holding(admin_api, "client", local=True) as page:
        policy = policy_of(page, name)
        claims = [made(policy, probability=1e-9) for _ in range(1_000)]
        answers = (
            try_upload(page, name, policy, claims),
            page.post("/act", json={"experiment": name}),
        )
    for answer in answers:
        assert_refused(answer, 429, "rate_limited")
        assert 5 < int(answer.headers["retry-after"]) <= 10


def test_a_claim_of_dropped_decisions_is_bounded(admin_api, name):
    with holding(admin_api, "client", local=True) as page:
        upload(page, name, dropped={"id": "page", "decisions": 10**9})
    assert admin_api.report(name)["dropped"] == 100
    upload(admin_api, name, dropped={"id": "server", "decisions": 10**9})
    assert 100_100 <= admin_api.report(name)["dropped"] < 10**7


def test_a_void_clears_the_dropped_decisions_of_its_period(api):
    name = api.create()
    upload(api, name, dropped={"id": "before", "decisions": 3})
    start = datetime.now(UTC).isoformat()
    upload(api, name, dropped={"id": "during", "decisions": 50})
    for _ in range(2):  # periods may overlap
        void(api, name, EVER | {"start": start})
    upload(api, name, dropped={"id": "after", "decisions": 700})
    upload(api, name, dropped={"id": "during", "decisions": 50})
    assert api.report(name)["dropped"] == 703
    assert f'dropped_total{{experiment="{name}"}} 753' in api.get("/metrics").text


def test_a_server_key_has_no_rate_limit_and_a_void_undoes_its_reports(admin_api, name):
    with holding(admin_api, "server") as server:
        too_many = {"requests": [{"experiment": name}] * 1_001}
        assert_refused(server.post("/act/batch", json=too_many), 422, "invalid_request")
        server.play(name, 8_000, lambda arm: {"reward": float(arm == "b")}, batch=1_000)
    assert probabilities(admin_api, name)["b"] > 0.8
    void(admin_api, name)
    assert admin_api.report(name)["learned"] == 0
    assert probabilities(admin_api, name) == pytest.approx({"a": 0.5, "b": 0.5})


def test_a_reader_key_leaves_ten_evaluations_at_most(admin_api, name):
    with holding(admin_api, "reader") as reader:
        jobs = [reader.ok("POST", f"/experiments/{name}/evaluations", {}) for _ in range(15)]
        kept = [reader.get(f"/experiments/{name}/jobs/{job['id']}").is_success for job in jobs]
    assert kept == [False] * 5 + [True] * 10


def test_an_editor_key_steers_the_traffic_and_destroys_nothing(admin_api, name, unique_name):
    admin_api.play(name, 200, lambda arm: {"reward": float(arm == "b")})
    log, path = admin_api.log(name), f"/experiments/{name}"
    with holding(admin_api, "editor") as editor:
        retention = {"retention_seconds": 1}
        assert_refused(editor.patch(path, json=retention), 403, "forbidden", "only an admin")
        created = editor.put(f"/experiments/{unique_name}", json=retention)
        assert_refused(created, 403, "forbidden", "only an admin")
        changes = {"arms": [{"name": "b", "status": "removed"}], "paused_on": "a"}
        changes |= {"learner": {"kind": "uniform"}, "feedback": {"window_seconds": 1}}
        admin_api.finish(name, editor.change(name, **changes)["job"])
    assert admin_api.log(name) == log
    assert admin_api.act(name)["arm"] == "a"

    undone = admin_api.change(name, arms=["b"], paused_on=None, learner={"kind": "auto"})
    admin_api.finish(name, undone["job"])
    assert probabilities(admin_api, name)["b"] > 0.8


def test_an_editor_key_may_repeat_an_admins_retention_but_not_lift_it(admin_api):
    name = admin_api.create(retention_seconds=86_400)
    with holding(admin_api, "editor") as editor:
        editor.create(name, retention_seconds=86_400)
        editor.change(name, retention_seconds=86_400, paused_on="a")
        lifted = editor.patch(f"/experiments/{name}", json={"retention_seconds": None})
    assert_refused(lifted, 403, "forbidden", "retention_seconds")


def test_an_admin_key_deletes_an_experiment_in_one_request(admin_api, name):
    decision = admin_api.act(name)
    admin_api.ok("DELETE", f"/experiments/{name}")
    assert_refused(admin_api.try_feedback(decision, reward=1), 404, "decision_not_found")

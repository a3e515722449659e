"""After an erasure, nothing that is sent again brings the subject back or counts twice."""

import json

from sqlalchemy import select

from longarm.database import tables
from tests.local_decisions.uploads import made, policy_of, upload
from tests.support.stored import query, stored_snapshot


def erase(api, name, subject="secret-subject"):
    return api.ok("POST", f"/experiments/{name}/erase", {"subject": subject})["decisions"]


def stored_rows(api, name, table):
    log = stored_snapshot(api.database_url, name).experiment.log
    rows = select(table).where(tables.in_log(table, log))
    return query(api.database_url, lambda t: t.connection.execute(rows).all())


def test_an_upload_that_is_sent_again_is_a_duplicate_and_its_decision_takes_reports(api):
    policy = policy_of(api, name := api.create())
    decision = made(policy, subject="secret-subject", context={"secret": 1})
    upload(api, name, policy, [decision])
    assert erase(api, name) == 1

    assert upload(api, name, policy, [decision]) == ["duplicate"]
    assert api.feedback(decision, reward=3) == "accepted"
    assert [row["reward"] for row in api.log(name)] == [3]
    assert "secret" not in json.dumps(api.log(name))


def test_an_act_that_is_sent_again_does_not_bring_the_subject_back(api):
    name = api.create()
    request = {"subject": "secret-subject", "request_id": "secret-id", "context": {"secret": 1}}
    first = api.act(name, **request)
    erase(api, name)
    assert api.act(name, **request) == first
    assert len(api.log(name)) == 1
    assert "secret" not in str([api.log(name), stored_rows(api, name, tables.requests)])


def test_a_summed_report_that_is_sent_again_is_a_duplicate_and_can_be_refunded(api):
    name = api.create(feedback={"combine": "sum"})
    decision = api.act(name, subject="secret-subject")
    api.feedback(decision, reward=50, feedback_id="secret-order")
    erase(api, name)
    assert api.feedback(decision, reward=50, feedback_id="secret-order") == "duplicate"
    refund = {"reward": -5, "feedback_id": "secret-refund", "adjusts": "secret-order"}
    assert [api.feedback(decision, **refund) for _ in range(2)] == ["accepted", "duplicate"]
    assert "secret" not in str(stored_rows(api, name, tables.decisions))


def test_a_held_report_goes_with_its_subject(api):
    policy_of(api, name := api.create())
    for subject in ("secret-subject", "other"):
        report = {"experiment": name, "subject": subject, "reward": 1, "feedback_id": subject}
        assert api.ok("POST", "/feedback", report)["held"]
    assert erase(api, name) == 0
    [left] = stored_rows(api, name, tables.held_reports)
    assert "other" in left.report


def test_the_features_and_payloads_that_their_requests_brought_go_too(api):
    name = api.create(learner={"kind": "auto"})
    arms = [{"name": arm, "features": {"secret": 1}, "payload": "secret"} for arm in "xy"]
    decision = api.act(name, subject="secret-subject", arms=arms, count=2)
    api.act(name, subject="other", arms=[{"name": "x", "features": {"shared": 1}}])
    erase(api, name)
    stored = str([stored_rows(api, name, table) for table in (tables.arm_sets, tables.choices)])
    assert ("secret" in stored, "shared" in stored) == (False, True)
    assert api.feedback(decision, reward=1) == "accepted"
    assert {row["arm"] for row in api.log(name)} == {"x", "y"}

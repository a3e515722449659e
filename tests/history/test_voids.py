"""Voiding decisions by their ids, and what a void undoes in the report."""

import random

import pytest

from tests.support.api import assert_refused
from tests.support.stored import assert_learner_matches_log


def void(api, name, **which):
    job = api.ok("POST", f"/experiments/{name}/void", which)
    assert api.finish(name, job)["voided"] == job["voided"]
    return job["voided"]


def test_the_decision_that_a_warning_names_can_be_voided(api):
    name, draw = api.create(), random.Random(0)
    api.feedback(odd := api.act(name), reward=1e9)
    api.play(name, 400, lambda arm: {"reward": draw.gauss(10 + (arm == "b"), 1)})
    [warning] = api.report(name)["warnings"]
    assert warning["decision_id"] == odd["decision_id"]

    assert void(api, name, decision_ids=[odd["decision_id"]] * 2) == 1

    report = api.report(name)
    assert (report["verdict"]["arm"], report["warnings"]) == ("b", [])
    assert (report["learned"], report["voided"]) == (400, 1)
    assert [row["voided"] for row in api.log(name)[:2]] == [True, False]
    assert void(api, name, decision_ids=[odd["decision_id"]]) == 0
    api.finish(name, api.ok("POST", f"/experiments/{name}/rebuild"))
    assert api.report(name)["learned"] == 400
    assert_learner_matches_log(api.database_url, name)


def test_a_void_clears_the_warning_of_the_outcomes_that_it_takes(clocked_api):
    api, draw = clocked_api, random.Random(0)
    name = api.create()
    # Arms are compared within periods, so the two arms' first decisions share a batch.
    first = api.batch("/act", [{"experiment": name, "arms": [arm]} for arm in "ab" * 100])
    answered = [{"decision_id": one["decision_id"], "reward": 0} for one in first[::2]]
    api.batch("/feedback", answered)
    api.play(name, 600, lambda arm: {"reward": draw.gauss(arm == "b", 1)})
    api.clock.move(600)  # The lost outcomes are then overdue, however slowly the others came.
    report = api.report(name)
    assert [one["code"] for one in report["warnings"]] == ["arm_missing_outcomes"]
    assert report["verdict"]["arm"] is None

    until = api.log(name)[len(first)]["made_at"]
    assert void(api, name, start="2001-01-01T00:00:00Z", end=until) == len(first)

    report = api.report(name)
    assert (report["verdict"]["arm"], report["warnings"]) == ("b", [])


@pytest.mark.parametrize("wrong", ["nonsense", "another's"])
def test_an_id_that_is_not_in_the_log_is_refused_and_nothing_is_voided(sqlite_api, wrong):
    name, other = sqlite_api.create(), sqlite_api.create()
    ids = [sqlite_api.act(one)["decision_id"] for one in (name, other)]
    body = {"decision_ids": [ids[0], wrong if wrong == "nonsense" else ids[1]]}
    refused = sqlite_api.post(f"/experiments/{name}/void", json=body)
    assert_refused(refused, 422, "invalid_request", "decision_ids[1]")
    assert sqlite_api.report(name)["voided"] == 0


@pytest.mark.parametrize("body", [{}, {"start": "2001-01-01T00:00:00Z", "decision_ids": ["x"]}])
def test_it_takes_either_a_period_or_ids(sqlite_api, body):
    refused = sqlite_api.post(f"/experiments/{sqlite_api.create()}/void", json=body)
    assert_refused(refused, 422, "invalid_request", "or else `decision_ids`")

import random

import pytest

from tests.support.api import assert_refused
from tests.support.experiments import every_learner
from tests.support.seeds import shifted

PRIVACY = {"epsilon": 2, "low": 10, "high": 30, "mechanism": "one-bit"}
KINDS = {learner["kind"] for learner in every_learner()}


@pytest.mark.thorough
@pytest.mark.statistical
@pytest.mark.parametrize("kind", sorted(KINDS - {"uniform"}))
def test_every_learner_learns_from_noised_reports_with_only_its_kind(sqlite_api, kind):
    arms = [{"name": "a", "features": [1, 0]}, {"name": "b", "features": [0, 1]}]
    name = sqlite_api.create(arms=arms, learner={"kind": kind}, privacy=PRIVACY, seed=shifted(1))
    draw = random.Random(shifted(1))
    # At ε = 2, outcomes of 12 and 28 send a 1 with these probabilities.
    probabilities = {"a": 0.1954, "b": 0.8046}
    made = sqlite_api.play(
        name, 1500, lambda arm: {"noised": int(draw.random() < probabilities[arm])}
    )

    assert made[0]["privacy"] == PRIVACY
    assert sum(one["arm"] == "b" for one in made[-300:]) > 220
    assert sqlite_api.report(name)["noised"]
    assert sqlite_api.arms(name)["b"]["mean"] == pytest.approx(28, abs=1)


@pytest.mark.parametrize(
    "report", [{"reward": 12.345}, {"loss": 12.345}, {"noised": 1, "scale": 12.345}]
)
def test_a_true_outcome_is_refused_and_never_echoed(sqlite_api, report):
    response = sqlite_api.try_feedback(sqlite_api.act(sqlite_api.create(privacy=PRIVACY)), **report)
    assert_refused(response, 422, "invalid_request", "private")
    assert "12.345" not in response.text + sqlite_api.server.log()


def test_an_id_shows_that_its_decision_is_private(sqlite_api):
    name = sqlite_api.create(privacy=PRIVACY)
    decision = sqlite_api.act(name, request_id="once")
    assert decision["decision_id"].startswith("private-")
    assert sqlite_api.act(name, request_id="once") == decision
    assert sqlite_api.feedback(decision, noised=1) == "accepted"
    assert [row["decision_id"] for row in sqlite_api.log(name)] == [decision["decision_id"]]
    assert not sqlite_api.act(sqlite_api.create())["decision_id"].startswith("private-")


@pytest.mark.parametrize("feedback", [{"default": 0}, {"combine": "sum"}, {"bounds": [0, 1]}])
def test_a_private_experiment_takes_one_report_a_decision(sqlite_api, feedback):
    name = sqlite_api.create(privacy=PRIVACY)
    response = sqlite_api.patch(f"/experiments/{name}", json={"feedback": feedback})
    assert_refused(response, 422, "invalid_request", "private")

"""Metrics beside the objective. A claim is wrong in under 1% of runs of any test here."""

import pytest

from longarm.reports.schemas import Report
from tests.support.api import assert_refused
from tests.support.shop import Shop
from tests.support.stored import assert_learner_matches_log


def run(errors, rounds=3000, **settings):
    """`bold` earns more. `errors(arm, country)` gives the metric's mean, or None for no report."""
    given = {"arms": ["plain", "bold"], "metrics": {"errors": {"better": "lower"}}}
    shop = Shop(
        **given
        | {"holdout": {"arm": "plain", "share": 0.3}, "learner": {"kind": "auto"}}
        | settings
    )

    def outcome(decision, request):
        mean = errors(decision.arm, request["context"]["country"])
        metrics = {} if mean is None else {"errors": shop.draw.gauss(mean, 1)}
        return {"reward": shop.draw.gauss(decision.arm == "bold", 1), "metrics": metrics}

    shop.play(rounds, outcome, lambda number: {"context": {"country": ["de", "fr"][number % 2]}})
    return Report.model_validate(shop.report(by="country" if "segments" in settings else None))


@pytest.mark.statistical
def test_a_harm_is_named_in_the_same_sentence_as_the_gain():
    report = run(lambda arm, _: 3 + (arm == "bold"))
    gain = report.verdict.sentence.split(". ")[0]
    assert gain.startswith("The learner beats the holdout")
    assert gain.endswith("but the learner is proven worse than the holdout in “errors”")
    assert {warning.code for warning in report.warnings} == {"metric_worse"}


@pytest.mark.statistical
@pytest.mark.parametrize("effect", [0, -1])
def test_a_metric_that_is_no_worse_gets_no_warning(effect):
    report = run(lambda arm, _: 3 + effect * (arm == "bold"), learner={"kind": "uniform"})
    assert "errors" not in report.verdict.sentence
    assert not report.warnings
    metric = report.metrics["errors"]
    assert metric.lift.low < effect / 2 < metric.lift.high
    for arm, truth in zip(metric.arms, (3, 3 + effect), strict=True):
        assert arm.estimate.low < truth < arm.estimate.high


@pytest.mark.thorough
@pytest.mark.statistical
def test_each_segment_has_its_own_metrics():
    report = run(lambda *given: 2 * (given == ("bold", "de")), segments=["country"])
    parts = {part.value: part for part in report.segments}
    assert parts["de"].metrics["errors"].lift.low > 0
    assert "errors" in parts["de"].verdict.sentence
    assert "errors" not in parts["fr"].verdict.sentence


@pytest.mark.statistical
def test_an_arm_that_leaves_a_metric_out_is_not_judged_by_it():
    report = run(lambda *given: None if given == ("bold", "de") else 1, learner={"kind": "uniform"})
    assert [(one.code, one.arm) for one in report.warnings] == [("metric_missing", "bold")]
    assert report.metrics["errors"].lift is None


def test_metrics_come_with_or_without_the_objective_and_can_change(api):
    name = api.create(arms=["a"], metrics={"cost": {"better": "lower"}})
    decision = api.act(name)
    assert api.feedback(decision, metrics={"cost": 3}) == "accepted"
    assert api.feedback(decision, metrics={"cost": 3}) == "duplicate"
    assert_refused(api.try_feedback(decision, metrics={"cost": 4}), 409, "feedback_conflict")
    assert_refused(api.try_feedback(decision, metrics={"cots": 4}), 422, "invalid_request", "cots")
    assert api.report(name)["pending"] == 1
    assert api.feedback(decision, reward=1) == "accepted"

    api.change(name, metrics={"cost": {"bounds": [0, 9]}, "errors": {}})
    api.feedback(api.act(name), reward=1, metrics={"cost": 5, "errors": 1})
    metrics = api.report(name)["metrics"]
    assert {name: one["mean"] for name, one in metrics.items()} == {"cost": 4, "errors": 1}
    assert metrics["cost"]["better"] == "lower"
    assert [row["metrics"] for row in api.log(name)] == [{"cost": 3}, {"cost": 5, "errors": 1}]
    assert list(api.change(name, metrics={"cost": None})["metrics"]) == ["errors"]
    assert_learner_matches_log(api.database_url, name)


PRIVATE = {"privacy": {"mechanism": "laplace", "epsilon": 1, "low": 0, "high": 1}}


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (PRIVATE | {"metrics": {"cost": {}}}, "metrics: a private experiment"),
        (PRIVATE | {"sticky_seconds": 60}, "sticky_seconds: a private experiment"),
        ({"metrics": {f"m{n}": {} for n in range(21)}}, "at most 20"),
        ({"metrics": {"cost": {"limit": 1}}, "learner": {"kind": "thompson"}}, "only the learner"),
        ({"metrics": {"cost": {"limit": 1}}, "goal": "decide"}, "kept by mixing"),
    ],
)
def test_what_cannot_be_combined_is_refused(sqlite_api, settings, words):
    answer = sqlite_api.put("/experiments/refused", json={"arms": ["a", "b"]} | settings)
    assert_refused(answer, 422, "invalid_request", words)

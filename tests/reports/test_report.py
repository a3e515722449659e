import random

import pytest

from longarm.common.instants import SECOND
from longarm.reports.schemas import Report
from longarm.reports.trends import trends
from tests.support.seeds import shifted
from tests.support.shop import Shop


def play(shop, rounds, outcome_of):
    """Where `outcome_of(decision)` is None, its window ends in silence."""
    shop.play(rounds, lambda decision, _: outcome_of(decision), batch=min(rounds, 20) or 1)
    shop.now += 2
    return Report.model_validate(shop.report())


def new_experiment(**settings):
    feedback = {"window_seconds": 1} | settings.pop("feedback", {})
    return Shop(feedback=feedback, **settings)


def charts_of(shop):
    return trends(shop.bandit._workspace.snapshot(), shop.now * SECOND)


def noisy(means, seed=0):
    draw = random.Random(shifted(seed))
    return lambda decision: draw.gauss(means[decision.arm], 1)


@pytest.mark.parametrize("rounds", [0, 1, 200])
def test_little_or_identical_data_gives_finite_figures_and_no_verdict(rounds):
    run = new_experiment(holdout={"arm": "a", "share": 0.5})
    result = play(run, rounds, lambda _: 0.1)
    assert result.verdict.code == "too_early"
    assert "nan" not in repr(result) + repr(charts_of(run))


@pytest.mark.statistical
@pytest.mark.parametrize(("objective", "best"), [("reward", "b"), ("loss", "a")])
def test_the_verdict_names_the_best_arm(objective, best):
    verdict = play(new_experiment(objective=objective), 600, noisy({"a": 0, "b": 1})).verdict
    assert (verdict.code, verdict.arm, verdict.sentence[1]) == ("best_arm", best, best)


@pytest.mark.statistical
@pytest.mark.parametrize(("objective", "code"), [("reward", "beats"), ("loss", "trails")])
def test_lift_is_in_the_objectives_own_sign(objective, code):
    run = new_experiment(objective=objective, holdout={"arm": "a", "share": 0.3})
    result = play(run, 1500, noisy({"a": 0, "b": 2}))
    assert 0 < result.lift.low < 1 < result.lift.high
    assert result.verdict.code == f"{code}_holdout"


@pytest.mark.statistical
def test_an_unproven_favourite_is_named_as_no_more_than_that():
    run = new_experiment(learner={"kind": "thompson"})
    verdict = play(run, 2000, noisy({"a": 0, "b": 0.25})).verdict
    assert verdict.code == "too_early"
    assert "“b” gets" in verdict.sentence


@pytest.mark.thorough
@pytest.mark.statistical
def test_an_arms_estimate_undoes_a_choice_that_followed_the_context():
    shop = Shop(learner={"kind": "auto"}, exploration_floor=0.2)

    def outcome(decision, request):
        rich = request["context"]["rich"]
        return 100 * rich + 30 * (rich == (decision.arm == "a")) + shop.draw.random()

    shop.play(4_000, outcome, lambda number: {"context": {"rich": number % 2}})
    arm = shop.arms()["a"]
    assert arm["mean"] > 100
    assert arm["estimate"]["low"] < 65.5 < arm["estimate"]["high"] < 85


def test_reporting_only_the_clicks_of_a_ranking_gets_a_warning():
    shop = Shop(arms=["a", "b", "c"])
    shop.play(300, lambda *_: 1 if shop.draw.random() < 0.3 else None, lambda _: {"count": 2})
    assert shop.warned() == [("one_outcome_only", None)]


def test_skipped_outcomes_are_counted_shown_and_warned_of():
    run = new_experiment(
        learner={"kind": "ftpl", "horizon": 100, "scale": 0.01, "tuning": "theory"}
    )
    result = play(run, 100, lambda _: 300.0)
    assert [(arm.skipped, arm.mean) for arm in result.arms] == [
        (arm.learned, 300) for arm in result.arms
    ]
    assert [warning.code for warning in result.warnings] == ["mostly_skipped"]
    [size] = charts_of(run).distribution
    assert (size.low, size.high, size.count, size.skipped) == (256, 512, 100, 100)


def test_warnings_tell_of_missing_feedback():
    def codes(result):
        return [warning.code for warning in result.warnings]

    run = new_experiment()
    assert codes(play(run, 300, lambda _: 1.0)) == []
    assert codes(play(run, 200, lambda _: None))[0] == "feedback_stopped"
    assert codes(play(new_experiment(), 600, lambda _: None)) == ["no_feedback", "mostly_expired"]


@pytest.mark.statistical
def test_rare_purchases_are_not_taken_for_silence():
    draw = random.Random(shifted())
    run = new_experiment(feedback={"default": 0})
    play(run, 3000, lambda _: 9.0 if draw.random() < 0.02 else None)
    assert play(run, 200, lambda _: None).warnings == []


def test_history_adds_up_to_the_report():
    run = new_experiment(holdout={"arm": "a", "share": 0.2})
    result = play(run, 1000, lambda decision: 1.0 if decision.holdout else 2.0)
    charts = charts_of(run)
    for arm in result.arms:
        assert sum(bucket.decisions.get(arm.name, 0) for bucket in charts.traffic) == arm.decisions
    assert {bucket.learner.mean for bucket in charts.outcomes} == {2}
    assert {bucket.holdout.mean for bucket in charts.outcomes if bucket.holdout} == {1}
    assert sum(arm.share for arm in result.arms) == pytest.approx(1)


def test_constant_outcomes_give_a_verdict_and_intervals_of_some_width():
    run = new_experiment(arms=["a", "b", "c"], holdout={"arm": "a", "share": 0.3})
    result = play(run, 600, lambda decision: {"a": 0.7, "b": 0.7, "c": 1.1}[decision.arm])
    assert (result.verdict.code, result.verdict.arm) == ("beats_holdout", "c")
    a = result.arms[0]
    assert a.estimate.low < 0.7 < a.estimate.high
    assert a.gap.low < -0.4 < a.gap.high < 0

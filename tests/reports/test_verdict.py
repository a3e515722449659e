"""What the verdict says in particular situations. `benchmarks/verdict` measures how often it errs.

The effects here are far above the noise: on other seeds each test fails in under 1 run of 50.
"""

import random

import pytest

from benchmarks.verdict.runs import Run, Variant, play
from benchmarks.verdict.world import Audience, World, everyone, normal
from benchmarks.verdict.worlds import WORLDS
from longarm.common.instants import SECOND
from longarm.database import codec
from longarm.decisions.lifecycle import Activated, WindowEnded
from longarm.experiments.arms import OfferedArm
from longarm.experiments.planning import Plan
from longarm.reports.snapshot import READERS
from tests.support.experiments import given_feedback, new_experiment

UNIFORM = Variant({"learner": {"kind": "uniform"}})


def world(name):
    return next(one for one in WORLDS if one.name == name)


def reports(of, variant=UNIFORM, looks=20):
    return dict(Run(of, variant, seed=0).looks(looks))


def last(of, variant=UNIFORM):
    return reports(of, variant, looks=1)[of.decisions]


def warned(report):
    return [(warning.code, warning.arm) for warning in report.warnings]


def test_segments_with_different_winners_get_no_single_arm():
    report = last(world("segments"))
    assert (report.verdict.code, report.verdict.arm) == ("depends_on_context", None)
    assert {one.value: one.verdict.arm for one in report.segments} == {"DE": "a", "US": "b"}
    assert "“b” for “US”; “a” for “DE”" in report.verdict.sentence


@pytest.mark.parametrize("variant", [Variant(), UNIFORM], ids=["auto", "uniform"])
def test_an_overtaken_arm_is_withdrawn_with_a_warning(variant):
    seen = reports(world("overtaken"), variant, looks=14)
    assert [seen[time].verdict.arm for time in (5_000, 7_000)] == ["a", "b"]
    assert seen[5_500].verdict.arm != "a"
    assert ("arm_overtaken", "a") in warned(seen[5_500])


def test_a_silent_arm_is_named_by_a_warning_and_not_by_the_verdict():
    seen = reports(world("silent"))
    assert (seen[2_000].verdict.arm, seen[2_400].verdict.arm) == ("a", None)
    assert warned(seen[2_400]) == [("arm_silent", "a")]
    assert [arm.missing > 50 for arm in seen[2_400].arms] == [False, True, False]


def test_an_arm_that_drops_its_worst_outcomes_is_not_judged():
    report = last(world("dropped"))
    assert (report.verdict.arm, report.arms[1].estimate) == (None, None)
    assert warned(report) == [("arm_missing_outcomes", "b")]


def test_the_lift_counts_all_of_a_subjects_visits():
    report = last(world("borrowed"), Variant({"learner": {"kind": "thompson"}}))
    assert (report.lift.per, report.verdict.arm) == ("subject", None)
    assert report.lift.low < -0.25 < report.lift.high < 0.15


def test_false_orders_are_set_aside_and_their_arm_is_marked():
    report = last(world("bots"), Variant({"goal": "decide"}))
    assert report.verdict.arm == "a"
    run, draw = new_experiment(**world("bots").settings, exploration_floor=1), random.Random(0)
    for now in range(1, 2_001):
        decision = run.decide(now)
        lie = decision.choice.arm.name == "b" and draw.random() < 0.02
        run.apply(decision, given_feedback(3_000 if lie else draw.gauss(10, 1)), now)
    report = run.report(2_001)
    assert warned(report) == [("extreme_outcomes", "b")]
    assert report.arms[1].estimate.high < 11 < 30 < report.arms[1].mean


def test_heavy_tails_get_a_warning_in_place_of_a_lift():
    report = last(world("heavier"))
    assert report.lift is None
    assert ("too_few_large_outcomes", None) in warned(report)


def test_decide_plays_the_winner_once_it_is_proven():
    report = last(World("", "", everyone(a=0, b=0.2, c=1), normal(1)), Variant({"goal": "decide"}))
    assert report.verdict.arm == "c"
    assert report.arms[2].share > 0.94


def test_arms_within_the_tolerance_make_no_difference():
    alike = World("", "", everyone(a=5, b=5, c=3), normal(1), settings={"tolerance": 0.4})
    verdict = last(alike).verdict
    assert (verdict.code, verdict.arm) == ("no_difference", None)
    assert "“a” and “b” are within 0.4" in verdict.sentence


def test_the_decisions_still_needed_agree_with_the_plan():
    run, signs = new_experiment(), {"a": 1, "b": 1}
    for now in range(1, 401):
        decision = run.decide(now)
        signs[arm := decision.choice.arm.name] *= -1
        run.apply(decision, given_feedback(signs[arm] + 0.15 * (arm == "b")), now)
    planned = Plan(0, 0.15, deviation=1).decisions_to_name_it()["none"]
    assert run.report(401).verdict.decisions_needed == pytest.approx(planned - 400, rel=0.25)


def lift_width(with_context):
    run, draw = new_experiment(holdout={"arm": "a", "share": 0.5}), random.Random(0)
    for now in range(1, 3_001):
        plan = draw.choice([0, 10, 30])
        decision = run.decide(now, {"plan": f"p{plan}"} if with_context else None)
        run.apply(decision, given_feedback(plan + decision.choice.index + draw.gauss(0, 1)), now)
    lift = run.report(3_001).lift
    assert lift.low < 0.5 < lift.high
    assert lift.total.estimate == pytest.approx(1_500 * lift.estimate, rel=0.1)
    assert lift.relative.estimate == pytest.approx(lift.estimate / (40 / 3), rel=0.1)
    return lift.high - lift.low


def test_a_context_that_predicts_the_outcome_narrows_the_lift():
    assert lift_width(with_context=True) < 0.5 * lift_width(with_context=False)


def test_a_holdout_whose_share_is_off_gets_a_warning_and_no_lift():
    run = new_experiment(holdout={"arm": "a", "share": 0.5}, feedback={"default": 0})
    for now in range(1, 2_001):
        decision = run.decide(now * SECOND, deferred=now % 2 == 0)
        if decision.status == "deferred" and not decision.chosen.holdout:
            run.apply(decision, Activated(), now * SECOND)
        run.apply(decision, WindowEnded(), decision.expires_at)
    report = run.report(10**6 * SECOND)
    assert report.lift is None
    assert ("holdout_share", None) in warned(report)


def test_rare_values_are_pooled_and_the_state_stops_growing():
    run, draw, sizes = new_experiment(segments=["city"]), random.Random(0), []
    for now in range(1, 18_001):
        city = "Oslo" if now > 300 and draw.random() < 0.5 else f"town {now}"
        arms = [OfferedArm(name=name) for name in draw.sample("abcd", 2)]
        decision = run.decide(now, {"city": city}, arms=arms)
        run.apply(decision, given_feedback(draw.random()), now)
        if now % 6_000 == 0:
            readers = run.snapshot()
            sizes.append(sum(len(codec.encode(readers[kind].dump())) for kind in READERS))
    oslo, others = run.report(now, by="city").segments
    assert [(one.value, one.pooled) for one in (oslo, others)] == [("Oslo", False), ("other", True)]
    assert oslo.decisions + others.decisions == now
    assert sizes[2] < 1.2 * sizes[0]


def test_the_benchmark_notices_a_false_claim():
    swapped = World(
        "swapped", "", everyone(a=0, b=1), normal(1), 1_000, reported=lambda _, __, y, ___: -y
    )
    result = play(swapped, UNIFORM, seed=0)
    assert result.wrong_verdicts
    assert result.missed_intervals


def test_a_segment_is_judged_among_the_arms_that_it_is_offered():
    audiences = [
        Audience(0.5, {"a": 1, "b": 0}, {"country": "DE"}),
        Audience(0.5, {"a": 0, "c": 1}, {"country": "US"}),
    ]
    report = last(World("", "", audiences, normal(1), 1_000, {"segments": ["country"]}))
    assert {one.value: one.verdict.arm for one in report.segments} == {"DE": "a", "US": "c"}


def test_one_arms_huge_penalty_does_not_bias_the_gap_between_the_others(sqlite_api):
    losses, noise = {"a": 120.1, "b": 120.4, "c": 1e6}, random.Random(0)
    for seed in range(8):
        name = sqlite_api.create(arms=list(losses), objective="loss", seed=seed)
        sqlite_api.play(name, 600, lambda arm: {"loss": noise.gauss(losses[arm], 0.01)})
        report = sqlite_api.report(name)
        for arm in report["arms"]:
            if gap := arm["gap"]:
                assert gap["low"] < losses[arm["name"]] - losses[report["leader"]] < gap["high"]

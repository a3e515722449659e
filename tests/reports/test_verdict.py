"""What the verdict says in particular situations. `benchmarks/verdict` measures how often it errs.

The effects here are far above the noise: on other seeds each test fails in under 1 run of 20.
"""

from datetime import datetime
from itertools import product

import pytest

from benchmarks.verdict.runs import Run, Variant, play
from benchmarks.verdict.world import Audience, World, everyone, normal
from benchmarks.verdict.worlds import WORLDS
from longarm.experiments.planning import SampleSizePlan
from tests.support.seeds import shifted
from tests.support.shop import START, Shop, holds, width

pytestmark = pytest.mark.statistical

UNIFORM = Variant({"learner": {"kind": "uniform"}})
AUTO = {"learner": {"kind": "auto"}}


def world(name):
    return next(one for one in WORLDS if one.name == name)


def reports(of, variant=UNIFORM, looks=20):
    return dict(Run(of, variant, seed=shifted()).looks(looks))


def last(of, variant=UNIFORM):
    return reports(of, variant, looks=1)[of.decisions]


def warned(report):
    return [(warning.code, warning.arm) for warning in report.warnings]


@pytest.mark.thorough
def test_a_proof_stays_though_the_rival_then_gets_little_traffic():
    for seed in range(3):
        shop, named = Shop(seed, goal="decide"), []
        for _ in range(40):
            shop.play(100, shop.normal(a=0, b=0.2))
            named.append(shop.report()["verdict"]["arm"])
        assert set(named[named.index("b") :]) == {"b"}
        assert shop.arms()["a"]["gap"]["high"] <= 0


def test_before_a_proof_it_gives_a_best_guess_and_what_that_could_cost():
    shop = Shop(arms=["a", "b", "c"])
    assert [arm["chance_best"] for arm in shop.arms().values()] == pytest.approx([1 / 3] * 3)
    signs = {"a": 1, "b": 1, "c": 1}

    def outcome(decision, _):
        signs[decision.arm] *= -1
        return signs[decision.arm] + {"a": 0, "b": 0.15, "c": -0.5}[decision.arm]

    shop.play(600, outcome)
    verdict, arms = shop.report()["verdict"], shop.arms()
    assert (verdict["code"], verdict["arm"]) == ("too_early", None)
    assert "best guess, which is not a proof, is “b”" in verdict["sentence"]
    assert arms["b"]["chance_best"] == pytest.approx(0.92, abs=0.04)
    assert sum(arm["chance_best"] for arm in arms.values()) == pytest.approx(1)
    assert verdict["risk"] == pytest.approx(0.33 - 0.15, abs=0.03)
    assert datetime.fromisoformat(verdict["since"]).timestamp() == pytest.approx(START, abs=1)


def test_one_decision_is_not_called_a_share_of_the_traffic():
    shop = Shop()
    shop.play(1, shop.normal(a=0, b=0), batch=1)
    assert "%" not in shop.report()["verdict"]["sentence"]


def test_a_proof_within_one_second_is_given_that_moment():
    shop = Shop()
    shop.play(200, shop.normal(a=0, b=5), batch=200)
    assert "made on 2026-01-01 at 00:00:00 UTC" in shop.report()["verdict"]["sentence"]


def test_the_decisions_still_needed_agree_with_the_plan():
    shop, signs = Shop(), {"a": 1, "b": 1}

    def outcome(decision, _):
        signs[decision.arm] *= -1
        return signs[decision.arm] + 0.15 * (decision.arm == "b")

    shop.play(400, outcome)
    planned = SampleSizePlan(0, 0.15, deviation=1).open_ended()["none"]
    assert shop.report()["verdict"]["decisions_needed"] == pytest.approx(planned - 400, rel=0.25)


def test_at_the_planned_end_it_says_how_large_a_difference_may_be():
    shop = Shop(planned_decisions=1_000, goal="decide")
    shop.play(900, shop.normal(a=0, b=0))
    assert shop.report()["verdict"]["code"] == "too_early"
    shop.play(100, shop.normal(a=0, b=0))
    verdict = shop.report()["verdict"]
    assert verdict["code"] == "no_difference"
    bound = float(verdict["sentence"].partition("no difference larger than ")[2].partition(":")[0])
    assert 0.13 < bound < 0.29


def test_segments_with_different_winners_get_no_single_arm():
    report = last(world("segments"))
    assert (report.verdict.code, report.verdict.arm) == ("depends_on_context", None)
    assert {one.value: one.verdict.arm for one in report.segments} == {"DE": "a", "US": "b"}
    assert "“b” for “US”; “a” for “DE”" in report.verdict.sentence


def test_a_small_segment_that_seems_to_disagree_is_named_and_keeps_its_traffic():
    shop = Shop(goal="decide", segments=["country"])

    def outcome(decision, request):
        return shop.draw.gauss(
            (decision.arm == "a") == (request["context"]["country"] == "DE"), 0.3
        )

    def request(number):
        return {"context": {"country": "DE" if number % 10 == 0 and number < 300 else "US"}}

    shop.play(300, outcome, request, batch=300)
    verdict = shop.report()["verdict"]
    assert verdict["arm"] == "b"
    assert verdict["sentence"].endswith("But it may not be the best where country is “DE”.")
    assert "may_trail_in_a_segment" in verdict["caveats"]
    assert shop.bandit.act().probability == 0.5


def test_the_verdict_says_when_a_rival_has_too_little_traffic_for_a_change_to_show():
    shop = Shop(goal="decide")
    shop.play(4_000, shop.normal(a=0.3, b=0))
    verdict = shop.report()["verdict"]
    assert verdict["arm"] == "a"
    assert "One in “b” would be slow to show" in verdict["sentence"]


def test_the_segments_keep_their_winners_through_a_long_pause():
    shop = Shop(segments=["country"])

    def outcome(decision, request):
        is_best = (decision.arm == "a") == (request["context"]["country"] == "DE")
        return shop.draw.gauss(is_best, 0.3)

    def request(number):
        return {"context": {"country": ("DE", "US")[number % 2]}}

    for paused_on in None, "a":
        shop.bandit.update(paused_on=paused_on)
        shop.play(600, outcome, request)
        segments = shop.report(by="country")["segments"]
        assert {one["value"]: one["verdict"]["arm"] for one in segments} == {"DE": "a", "US": "b"}


def test_a_segment_is_judged_among_the_arms_that_it_is_offered():
    audiences = [
        Audience(0.5, {"a": 1, "b": 0}, {"country": "DE"}),
        Audience(0.5, {"a": 0, "c": 1}, {"country": "US"}),
    ]
    report = last(World("", "", audiences, normal(1), 1_000, {"segments": ["country"]}))
    assert {one.value: one.verdict.arm for one in report.segments} == {"DE": "a", "US": "c"}


@pytest.mark.thorough
@pytest.mark.parametrize("variant", [Variant(), UNIFORM], ids=["auto", "uniform"])
def test_an_overtaken_arm_is_withdrawn_with_a_warning(variant):
    seen = reports(world("overtaken"), variant, looks=14)
    assert [seen[time].verdict.arm for time in (5_000, 7_000)] == ["a", "b"]
    assert seen[5_500].verdict.arm != "a"
    assert ("arm_overtaken", "a") in warned(seen[5_500])
    assert 4_700 < seen[7_000].verdict.since.timestamp() < 5_400


@pytest.mark.thorough
def test_a_provider_that_fails_is_named_and_the_others_figures_are_untouched():
    shop = Shop(**AUTO, arms=["a", "b", "c"], objective="loss")
    means = {"a": 125, "b": 188, "c": 261}

    def latency(decision, _):
        has_failed = decision.arm == "a" and shop.made >= 3_000
        return 10_000 if has_failed else means[decision.arm] * shop.draw.lognormvariate(-0.045, 0.3)

    shop.play(6_000, latency, batch=10)
    arms = shop.arms()
    assert shop.report()["verdict"]["arm"] == "b"
    assert shop.warned() == [("arm_overtaken", "a")]
    for name in "bc":
        assert holds(arms[name]["estimate"], means[name])
        assert (
            means[name] / 2
            < arms[name]["estimate"]["low"]
            < arms[name]["estimate"]["high"]
            < 2 * means[name]
        )


def test_an_arm_that_has_shown_its_noise_has_an_interval_by_that_alone():
    shop = Shop(arms=["a", "b", "c"])
    means = {"a": 1, "b": 6, "c": 24}
    shop.play(1_500, lambda one, _: means[one.arm] * shop.draw.lognormvariate(-0.125, 0.5))
    for name, arm in shop.arms().items():
        single_look = 2 * 1.96 * 0.533 * means[name] / arm["learned"] ** 0.5
        assert holds(arm["estimate"], means[name])
        assert width(arm["estimate"]) < 2.4 * single_look  # 2.2, and the luck of its own spread


def test_a_silent_arm_is_named_by_a_warning_and_not_by_the_verdict():
    seen = reports(world("silent"))
    assert (seen[2_000].verdict.arm, seen[2_400].verdict.arm) == ("a", None)
    assert warned(seen[2_400]) == [("arm_silent", "a")]
    assert [arm.missing > 50 for arm in seen[2_400].arms] == [False, True, False]


@pytest.mark.parametrize("seconds", [0.01, 60])
def test_an_arm_that_loses_its_zeros_is_not_judged_and_does_not_get_the_traffic(seconds):
    shop = Shop(goal="decide")
    clicks = shop.clicks(a=0.3, b=0.2)

    def outcome(decision, request):
        value = clicks(decision, request)
        return None if decision.arm == "b" and not value and shop.draw.random() < 0.7 else value

    shop.play(4_000, outcome, seconds=seconds)
    assert shop.warned() == [("arm_missing_outcomes", "b")]
    assert (shop.report()["verdict"]["arm"], shop.arms()["b"]["estimate"]) == (None, None)
    assert shop.arms()["b"]["share"] < 0.6


def test_a_period_without_feedback_is_named_and_left_out():
    shop = Shop(holdout={"arm": "a", "share": 0.5}, feedback={"default": 0, "window_seconds": 5})
    clicks = shop.clicks(a=0.1, b=0.5)
    shop.play(10_000, lambda *asked: None if 2_000 <= shop.made < 8_000 else clicks(*asked) or None)
    report = shop.report()
    assert shop.warned() == [("feedback_gap", None)]
    assert "on 2026-01-01 from 00:03" in report["warnings"][0]["message"]
    assert report["lift"]["estimate"] == pytest.approx(0.2, abs=0.04)


def test_one_huge_report_is_named_with_what_holds_without_it():
    shop = Shop()
    outcome = shop.normal(a=10, b=11)
    made = shop.play(
        600, lambda one, asked: None if one.arm == "a" and shop.made == 100 else outcome(one, asked)
    )
    odd, *rest = (one for one in made[100:200] if one.arm == "a")
    shop.report_on([(odd, 1e9), *((one, 10) for one in rest)])
    shop.play(1_000, outcome)
    [warning] = shop.report()["warnings"]
    assert (warning["code"], warning["decision_id"]) == ("extreme_outcomes", odd.decision_id)
    assert warning["message"].endswith("“b” is proven best.")


@pytest.mark.thorough
def test_false_orders_are_set_aside_and_their_arm_is_marked():
    assert last(world("bots"), Variant({"goal": "decide"})).verdict.arm == "a"
    shop = Shop(**world("bots").settings, exploration_floor=1)
    shop.play(
        2_000,
        lambda one, _: (
            3e3 if one.arm == "b" and shop.draw.random() < 0.02 else shop.draw.gauss(10, 1)
        ),
    )
    assert shop.warned() == [("extreme_outcomes", "b")]
    assert shop.arms()["b"]["estimate"]["high"] < 11 < 30 < shop.arms()["b"]["mean"]


def test_a_little_revenue_gets_a_wide_lift():
    shop = Shop(holdout={"arm": "a", "share": 0.2})
    shop.play(1_600, lambda *_: (shop.draw.random() < 0.1) * shop.draw.lognormvariate(0, 1.2))
    assert holds(shop.report()["lift"], 0)


def test_the_sentence_names_a_metric_in_which_the_winner_is_worse():
    shop = Shop(metrics={"errors": {"better": "lower"}})
    reward, errors = shop.normal(a=0, b=1), shop.clicks(a=0.005, b=0.3)
    shop.play(
        1_000, lambda *asked: {"reward": reward(*asked), "metrics": {"errors": errors(*asked)}}
    )
    verdict = shop.report()["verdict"]
    assert verdict["arm"] == "b"
    assert "but it is proven worse than “a” in “errors”." in verdict["sentence"]
    assert verdict["caveats"] == ["worse_in_a_metric"]
    assert shop.warned() == [("metric_worse", "b")]


@pytest.mark.thorough
def test_it_says_what_one_arm_for_all_would_lose_against_the_learner():
    shop = Shop(**AUTO, exploration_floor=0.1)

    def outcome(decision, request):
        return shop.draw.gauss(
            (decision.arm == "a") == (request["context"]["country"] == "DE"), 0.5
        )

    shop.play(4_000, outcome, lambda number: {"context": {"country": "US" if number % 5 else "DE"}})
    verdict = shop.report()["verdict"]
    assert verdict["arm"] == "b"
    text = verdict["sentence"].partition(
        "picks by “country”, and giving “b” to everyone would lose about "
    )
    assert float(text[2].split()[0]) == pytest.approx(0.15, abs=0.1)
    assert verdict["caveats"] == ["may_trail_the_learner"]


def test_the_lift_counts_all_of_a_subjects_visits():
    report = last(world("borrowed"), Variant({"learner": {"kind": "thompson"}}))
    assert (report.lift.per, report.verdict.arm) == ("subject", None)
    assert report.lift.low < -0.25 < report.lift.high < 0.15


def test_a_lift_that_has_faded_is_no_longer_claimed():
    shop, signs = Shop(holdout={"arm": "a", "share": 0.5}), {}

    def outcome(decision, _):
        group = decision.holdout, decision.arm
        signs[group] = -signs.get(group, 1)
        return signs[group] + 1.2 * (decision.arm == "b" and shop.made < 400)

    shop.play(400, outcome)
    assert shop.report()["verdict"]["code"] == "beats_holdout"
    shop.play(1_600, outcome, batch=800)  # 2.6 standard errors are left, too few for a new proof.
    assert shop.report()["lift"]["low"] == 0
    shop.play(12_000, outcome, batch=1_000)
    report = shop.report()
    assert report["verdict"]["code"] != "beats_holdout"
    assert report["lift"]["low"] < 0 < report["lift"]["estimate"]


def test_an_arms_interval_has_the_subject_as_its_unit():
    def interval(visits):
        shop, habits = Shop(feedback={"window_seconds": 1}), {}

        def outcome(_, request):
            return habits.setdefault(request["subject"], shop.draw.gauss(0, 1))

        shop.play(4_000, outcome, lambda number: {"subject": f"s{number % (4_000 // visits)}"})
        return width(shop.arms()["a"]["estimate"])

    # Half of a subject's twenty visits get the arm, and they tell no more than one does.
    assert 2.5 < interval(visits=20) / interval(visits=1) < 4.2


@pytest.mark.thorough
def test_decide_plays_the_winner_once_it_is_proven():
    report = last(World("", "", everyone(a=0, b=0.2, c=1), normal(1)), Variant({"goal": "decide"}))
    assert report.verdict.arm == "c"
    assert report.verdict.caveats == []
    assert report.arms[2].share > 0.94


def test_earn_spends_a_share_on_the_proof_until_it_is_made():
    shop = Shop(**AUTO)
    made = shop.play(10_000, shop.clicks(a=0.1, b=0.35), lambda _: {"distribution": True})
    shares = [one.distribution["a"] for one in made]
    assert shop.report()["verdict"]["arm"] == "b"
    assert min(shares[:256]) >= 0.025
    assert shares[-1] < 0.011  # what would be left of that share by now


def test_arms_within_the_tolerance_make_no_difference():
    alike = World("", "", everyone(a=5, b=5, c=3), normal(1), settings={"tolerance": 0.4})
    verdict = last(alike).verdict
    assert (verdict.code, verdict.arm) == ("no_difference", None)
    assert "“a” and “b” are within 0.4" in verdict.sentence


def test_a_context_that_predicts_the_outcome_narrows_the_gaps_and_the_lift():
    def widths(tells):
        shop = Shop(holdout={"arm": "a", "share": 0.5})

        def request(_):
            shop.plans.append(plan := shop.draw.choice([0, 10, 30]))
            return {"context": {"plan": f"p{plan}" if tells else f"p{shop.draw.randrange(3)}"}}

        shop.plans = []
        shop.play(
            3_000, lambda one, _: shop.plans.pop(0) + shop.draw.gauss(one.arm == "b", 1), request
        )
        report = shop.report()
        lift, [gap] = report["lift"], [arm["gap"] for arm in report["arms"] if arm["gap"]]
        assert holds(lift, 0.5)
        assert holds(gap, -1 if report["leader"] == "b" else 1)
        assert lift["adjusted"] == tells
        assert lift["total"]["estimate"] == pytest.approx(1_500 * lift["estimate"], rel=0.1)
        assert lift["relative"]["estimate"] == pytest.approx(lift["estimate"] / (40 / 3), rel=0.1)
        return width(lift), width(gap)

    for narrow, wide in zip(widths(tells=True), widths(tells=False), strict=True):
        assert narrow < 0.15 * wide


def test_a_holdout_whose_share_is_off_gets_a_warning_and_no_lift():
    shop = Shop(holdout={"arm": "a", "share": 0.5}, feedback={"default": 0, "window_seconds": 5})

    def outcome(decision, request):
        if request["deferred"] and not decision.holdout:
            shop.bandit.activate(decision)

    shop.play(2_000, outcome, lambda number: {"deferred": number % 2 == 0})
    assert shop.report()["lift"] is None
    assert ("holdout_share", None) in shop.warned()


def test_pausing_one_of_many_arms_leaves_the_others_comparable():
    names = [f"arm {number}" for number in range(40)]
    shop = Shop(arms=names)
    outcome = shop.normal(0.1, **{name: at == 7 for at, name in enumerate(names)})
    shop.play(700, outcome)
    shop.bandit.update(arms=[{"name": "arm 3", "status": "paused"}])
    shop.play(1_500, outcome)
    assert shop.report()["verdict"]["arm"] == "arm 7"


def test_each_factor_gets_a_verdict_on_its_levels():
    factors = {"title": ["plain", "urgent"], "price": {"low": 10, "high": 30, "step": 10}}
    shop = Shop(factors=factors)
    means = {
        f"title={t},price={p}": t == "urgent" for t, p in product(factors["title"], (10, 20, 30))
    }
    shop.play(1_200, shop.normal(**means))
    title, price = shop.report()["factors"].values()
    assert (title["verdict"]["arm"], title["leader"]) == ("urgent", "urgent")
    assert holds(title["levels"][0]["gap"], -1)
    assert (price["verdict"]["code"], [one["name"] for one in price["levels"]]) == (
        "too_early",
        ["10", "20", "30"],
    )
    assert sum(level["learned"] for level in price["levels"]) == 1_200
    assert title["levels"][0].keys() == shop.report()["arms"][0].keys()


def test_the_benchmark_notices_a_false_claim():
    swapped = World(
        "swapped", "", everyone(a=0, b=1), normal(1), 1_000, reported=lambda _, __, y, ___: -y
    )
    result = play(swapped, UNIFORM, seed=shifted())
    assert result.wrong_verdicts
    assert result.missed_intervals


def test_one_arms_huge_penalty_does_not_bias_the_gap_between_the_others():
    losses = {"a": 120.1, "b": 120.4, "c": 1e6}
    shop = Shop(arms=list(losses), objective="loss")
    shop.play(600, shop.normal(0.01, **losses))
    gap = shop.arms()["b"]["gap"]
    assert holds(gap, 0.3)
    assert width(gap) < 0.03

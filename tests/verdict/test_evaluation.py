import numpy as np
import pytest

from longarm.verdict.evaluation.arms import Evaluator
from longarm.verdict.evaluation.policies import PolicySums
from tests.support.seeds import shifted
from tests.support.shop import Shop

ARMS = ["a", "b", "c"]
# By kind of visitor, of whom there are equally many. The log favours each arm where it does well.
MEANS = np.array([[1.0, 4.0, 2.0], [5.0, 0.0, 3.0]])
CHANCES = np.array([[0.1, 0.7, 0.2], [0.6, 0.1, 0.3]])


def simulated(rounds, seed=0, chances=CHANCES, lists_offers=True, unoffered=()):
    rng, evaluator = np.random.default_rng(shifted(seed)), Evaluator()
    for kind, draw, noise in zip(
        rng.integers(2, size=rounds), rng.random(rounds), rng.normal(size=rounds), strict=True
    ):
        arm = int((chances[kind].cumsum() < draw).sum())
        offer = {a: p for a, p in zip(ARMS, chances[kind], strict=True) if p or a not in unoffered}
        listed = offer if lists_offers else None
        evaluator.add(ARMS[arm], MEANS[kind, arm] + noise, offer[ARMS[arm]], listed)
    return evaluator.evaluation()


def codes(evaluation):
    return [limit.code for limit in evaluation.limits]


@pytest.mark.statistical
@pytest.mark.parametrize("lists_offers", [True, False])
def test_it_recovers_the_true_values_from_a_biased_log(lists_offers):
    found = simulated(20_000, lists_offers=lists_offers)
    assert codes(found) == []
    for arm, truth in zip(found.arms, MEANS.mean(axis=0), strict=True):
        for interval in (arm.plain, arm.self_normalised):
            assert truth - 0.3 < interval.low < truth < interval.high < truth + 0.3


def test_the_figures_match_their_formulas():
    rng, evaluator = np.random.default_rng(shifted(1)), Evaluator()
    chances = rng.uniform(0.2, 0.8, 2_000)
    played, outcomes = rng.random(2_000) < chances, rng.normal(50, 1, 2_000)
    for is_a, outcome, chance in zip(played, outcomes, chances, strict=True):
        evaluator.add("a" if is_a else "b", outcome, chance if is_a else 1 - chance)

    a, weights = evaluator.evaluation().arms[0], played / chances
    assert a.plain.estimate == pytest.approx(np.mean(weights * outcomes))
    assert a.self_normalised.estimate == pytest.approx(np.average(outcomes, weights=weights))
    assert a.effective_samples == pytest.approx(min(weights.sum(), 2_000) ** 2 / (weights**2).sum())
    error = np.std(weights * outcomes) / np.sqrt(2_000)
    assert 3 < (a.plain.high - a.plain.estimate) / error < 3.6


@pytest.mark.statistical
def test_the_intervals_cover():
    found = [simulated(600, seed).arms[0] for seed in range(60)]
    assert sum(not arm.self_normalised.low < 3 < arm.self_normalised.high for arm in found) <= 3


SOMETIMES = np.array([[0.5, 0.5, 0], [0.3, 0.3, 0.4]])


@pytest.mark.statistical
def test_an_arm_that_was_not_always_offered_is_valued_where_it_was():
    found = simulated(4_000, chances=SOMETIMES, unoffered="c")
    c = found.arms[2]
    assert codes(found) == ["not_always_offered"]
    assert c.offered == pytest.approx(2_000, rel=0.05)
    assert [c.plain.estimate, c.self_normalised.estimate] == pytest.approx([3, 3], abs=0.2)


def test_a_file_that_hides_an_absent_arm_is_found_out():
    found = simulated(4_000, chances=SOMETIMES, lists_offers=False)
    assert codes(found) == ["weights_do_not_add_up"]
    assert [arm.plain is None for arm in found.arms] == [False, False, True]


@pytest.mark.statistical
def test_rounds_that_gave_an_arm_no_chance_are_left_out_for_all_arms():
    found = simulated(4_000, chances=SOMETIMES)
    assert codes(found) == ["zero_probability"]
    assert "'c' had probability 0" in found.limits[0].message
    estimates = [arm.self_normalised.estimate for arm in found.arms]
    assert estimates == pytest.approx(MEANS[1], abs=0.2)


@pytest.mark.parametrize("lists_offers", [True, False])
def test_a_deterministic_log_gives_no_estimate(lists_offers):
    found = simulated(500, chances=np.array([[0, 1.0, 0], [1.0, 0, 0]]), lists_offers=lists_offers)
    assert codes(found) == ["deterministic"]
    assert not any(arm.plain or arm.self_normalised for arm in found.arms)


def test_one_huge_weight_leaves_too_few_effective_samples():
    evaluator = Evaluator()
    for chance in [0.5] * 1_000 + [5e-324]:
        evaluator.add("a", 1e15, chance)
    evaluator.leave_out("expired")
    found = evaluator.evaluation()
    assert codes(found) == ["missing_outcomes", "few_samples"]
    assert found.arms[0].effective_samples <= 1


def test_an_arm_gets_the_reports_own_estimate_and_interval():
    shop, evaluator = Shop(), Evaluator()

    def outcome(decision, _):
        amount = shop.draw.lognormvariate(0, 1) * (shop.draw.random() < 0.5)
        evaluator.add(decision.arm, amount, 0.5, {"a": 0.5, "b": 0.5})
        return amount

    shop.play(2_000, outcome)
    for arm in evaluator.evaluation().arms:
        assert dict(arm.self_normalised) == pytest.approx(shop.arms()[arm.name]["estimate"])


@pytest.mark.statistical
def test_returning_subjects_widen_the_intervals():
    """Each subject has 20 rounds with one outcome, so the error grows about √11 times. The bounds
    are over four standard errors from that: a false alarm comes in under 1 run of 1,000."""

    def widths(names_subjects):
        rng, evaluator, policy = np.random.default_rng(shifted(0)), Evaluator(), PolicySums()
        habits = rng.normal(size=300)
        for number, is_a in enumerate(rng.random(6_000) < 0.5):
            outcome, subject = habits[number % 300], f"s{number % 300}" if names_subjects else None
            evaluator.add("a" if is_a else "b", outcome, 0.5, subject=subject)
            policy.add(2.0 * is_a, outcome, 0, 0, subject)
        found = evaluator.evaluation().arms[0].self_normalised, policy.value(False).estimate
        return np.array([interval.high - interval.low for interval in found])

    assert widths(True) / widths(False) == pytest.approx([11**0.5] * 2, rel=0.25)

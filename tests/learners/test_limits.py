"""Limits on metrics, and caps on arms. Each statistical test fails on under 1% of seeds."""

import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.limits import gateways
from benchmarks.limits.cases import made_up
from benchmarks.limits.gateways import GATEWAYS
from benchmarks.limits.runs import play, waves
from longarm import Bandit
from longarm.learners.caps import capped
from longarm_client import Client, InvalidRequestError
from tests.learners.driving import SEED
from tests.support.experiments import new_bandit
from tests.support.stored import assert_learner_matches_log

AUTO, LOWER = {"kind": "auto"}, {"better": "lower"}


@pytest.mark.statistical
def test_a_limit_is_kept_by_mixing_arms_and_the_report_says_how_much_is_used():
    rng = np.random.default_rng(SEED)
    traffic = made_up(rng, 2500)
    reward, used, bandit = play(traffic, rng)
    assert 0.9 < used < 1.05
    assert traffic.gain(reward) > 0.6
    assert bandit.report()["metrics"]["cost"]["limit"]["used"] == pytest.approx(used, abs=0.02)


@pytest.mark.statistical
@pytest.mark.thorough
def test_a_limit_out_of_reach_is_neared_with_a_warning():
    rng = np.random.default_rng(SEED)
    traffic = made_up(rng, 800)
    _, used, bandit = play(
        replace(traffic, limits={"cost": traffic.mean_costs["cost"][0] / 2}), rng
    )
    assert used > 1.9
    assert bandit.act(distribution=True).distribution["0"] > 0.9
    [warning] = bandit.report()["warnings"]
    assert warning["code"] == "limit_not_kept"
    assert "as close as it can" in warning["message"]


@pytest.mark.statistical
@pytest.mark.thorough
def test_the_budget_goes_where_the_context_makes_it_pay():
    limit = {"cheap": {"better": "higher", "limit": 0.5}}
    bandit, rng = Bandit(arms=["small", "large"], metrics=limit, seed=SEED), random.Random(SEED)
    large = Counter()
    for _ in range(1500):
        is_hard = rng.random() < 0.5
        decision = bandit.act(context={"hard": is_hard})
        is_large = int(decision.arm == "large")
        quality = rng.gauss(is_large * (1 if is_hard else 0.2), 0.3)
        bandit.feedback(decision, reward=quality, metrics={"cheap": 1 - is_large})
        large[is_hard] += is_large
    assert large.total() < 1.05 * 750
    assert large[True] > 3 * large[False]


@pytest.mark.statistical
@pytest.mark.thorough
@pytest.mark.parametrize("name", ["backups", "unreported costs", "all three"])
def test_the_true_spend_is_kept_and_reported(name):
    _, used, reported, _ = gateways.play(GATEWAYS[name], 2000, np.random.default_rng(SEED))
    assert 0.85 < used < 1.12
    assert reported == pytest.approx(used, abs=0.12)


@pytest.mark.statistical
@pytest.mark.thorough
def test_a_limit_that_is_added_while_the_dearest_arm_has_the_traffic_is_kept():
    found = gateways.play(GATEWAYS["a limit that is added"], 5000, np.random.default_rng(SEED))
    assert found.used == pytest.approx(1, abs=0.05)


@pytest.mark.statistical
@pytest.mark.thorough
def test_a_default_does_not_hide_unreported_costs():
    case = GATEWAYS["unreported costs, with a default of 0"]
    _, used, _, bandit = gateways.play(case, 3000, np.random.default_rng(SEED))
    assert used < 1.2
    assert bandit.report()["metrics"]["cost"]["limit"]["estimated"] > 0.03


def test_a_default_counts_where_silence_is_usual():
    bandit = new_bandit(learner=AUTO, metrics={"errors": LOWER | {"limit": 0.5, "default": 0}})
    for at, decision in enumerate(bandit.act_batch([{}] * 400)):
        bandit.feedback(decision, reward=1, metrics={} if at % 10 else {"errors": 1})
    use = bandit.report()["metrics"]["errors"]["limit"]
    assert (use["mean"], use["estimated"]) == (pytest.approx(0.1, abs=0.002), 0)


def test_calls_of_which_nothing_is_reported_count_as_their_arms_others():
    bandit = new_bandit(learner=AUTO, metrics={"cost": LOWER | {"limit": 10}})
    for at, decision in enumerate(bandit.act_batch([{"arms": [arm]} for arm in "ab" * 101])):
        if decision.arm == "a" or at % 10 == 1:
            bandit.feedback(decision, metrics={"cost": {"a": 1, "b": 9}[decision.arm]})
    use = bandit.report()["metrics"]["cost"]["limit"]
    assert [use["mean"], use["estimated"]] == pytest.approx([5, 0.4], abs=0.01)


def test_an_arm_that_never_reports_its_cost_is_named():
    bandit = new_bandit(learner=AUTO, metrics={"cost": LOWER | {"limit": 10}})
    for one in bandit.act_batch([{}] * 600):
        bandit.feedback(one, reward=1, metrics={"cost": 1} if one.arm == "a" else {})
    warnings = [(one["code"], one["arm"]) for one in bandit.report()["warnings"]]
    assert ("limit_not_kept", "b") in warnings


@pytest.mark.parametrize(
    "before", [None, *(pytest.param(limit, marks=pytest.mark.thorough) for limit in (1, 20))]
)
def test_the_use_of_a_limit_is_that_since_it_was_set(before):
    bandit = new_bandit(learner=AUTO, metrics={"cost": LOWER | {"limit": before}})
    *early, late = bandit.act_batch([{}] * 1100)
    bandit.feedback_batch({"decision": one, "reward": 1, "metrics": {"cost": 9}} for one in early)
    bandit.seconds = 120
    bandit.update(metrics={"cost": {"limit": 4}})
    report = bandit.report()
    assert (report["metrics"]["cost"]["limit"]["used"], report["warnings"]) == (None, [])
    bandit.feedback(bandit.act(), metrics={"cost": 2})
    bandit.feedback(late, metrics={"cost": 9})
    use = bandit.report()["metrics"]["cost"]["limit"]
    assert (use["used"], use["since"][11:19]) == (0.5, "00:02:00")


@pytest.mark.statistical
@pytest.mark.thorough
def test_a_limit_on_a_quantile_leaves_its_share_of_requests_past_it():
    case = GATEWAYS["the 95th percentile, with backups"]
    _, used, reported, _ = gateways.play(case, 3000, np.random.default_rng(SEED))
    assert 0.8 < used < 1.2
    assert reported == pytest.approx(used, abs=0.03)


@pytest.mark.parametrize(
    ("better", "quantile", "beyond"), [("lower", 0.9, 0.2), ("higher", 0.1, 0.7)]
)
def test_a_quantile_is_kept_on_the_better_side_and_a_tie_is_within(better, quantile, beyond):
    metric = {"better": better, "limit": 7, "quantile": quantile}
    bandit = new_bandit(learner=AUTO, metrics={"m": metric})
    for value in range(10):
        bandit.feedback(bandit.act(), metrics={"m": value})
    use = bandit.report()["metrics"]["m"]["limit"]
    assert [use["beyond"], use["used"]] == pytest.approx([beyond, 10 * beyond], rel=0.01)
    bandit.update(metrics={"m": {"limit": None}})
    with pytest.raises(InvalidRequestError, match=r"metrics\.m\.quantile"):
        bandit.update(metrics={"m": {"quantile": 0.5}})


@pytest.mark.thorough
def test_an_evaluation_gives_each_policys_use_of_the_limit(sqlite_api):
    name = sqlite_api.create(learner=AUTO, metrics={"cost": LOWER | {"limit": 2}})
    outcomes = {
        "a": {"reward": 0, "metrics": {"cost": 1}},
        "b": {"reward": 1, "metrics": {"cost": 5}},
    }
    sqlite_api.play(name, 200, outcomes.get, context={"rule": "b"})
    with Client(sqlite_api.url) as client:
        job = client.evaluate(name, learners=[{"kind": "uniform"}], choices=["rule"])
    found = sqlite_api.finish(name, job)["evaluation"]
    used = [one["limits_used"]["cost"] for one in (*found["arms"], *found["policies"])]
    assert used == pytest.approx([0.5, 2.5, 1.5, 2.5])
    assert "past_limit" in [one["code"] for one in found["limits"]]
    assert "250%" in sqlite_api.get(f"/dashboard/{name}/evaluation").text


@pytest.mark.thorough
def test_what_keeps_a_limit_is_stored_and_replayed_to_the_last_bit(api):
    metrics = {"cost": LOWER | {"limit": 2}, "seconds": LOWER | {"limit": 3, "quantile": 0.5}}
    name = api.create(learner={"kind": "auto"}, metrics=metrics, holdout={"arm": "a", "share": 0.1})
    outcomes = {
        "a": {"reward": 0, "metrics": {"cost": 1, "seconds": 1}},
        "b": {"reward": 1, "metrics": {"cost": 5, "seconds": 4}, "sample_rate": 0.5},
    }
    api.play(name, 1200, outcomes.get, batch=100, backups=1)
    assert api.act(name, distribution=True)["distribution"]["b"] < 0.5
    assert_learner_matches_log(api.database_url, name)


@pytest.mark.parametrize("seed", range(20))
def test_no_arm_passes_its_cap_unless_the_caps_leave_no_choice(seed):
    rng = np.random.default_rng(seed)
    arms = int(rng.integers(1, 30))
    wanted, caps = rng.dirichlet(np.full(arms, 0.1)) + 1e-12, rng.uniform(0.01, 3 / arms, arms)
    shares = np.array(capped(wanted, caps, lambda some: wanted[some] / wanted[some].sum()))
    assert shares.sum() == pytest.approx(1)
    assert (shares <= caps / min(caps.sum(), 1) + 1e-9).all()


def test_logged_probabilities_stay_true_under_a_cap(sqlite_api):
    arms = [{"name": "best", "max_share": 0.4}, "second", "worst"]
    name, rng = sqlite_api.create(arms=arms, learner={"kind": "auto"}), random.Random(0)
    means = {"best": 2, "second": 1, "worst": 0}
    sqlite_api.play(name, 300, lambda arm: {"reward": rng.gauss(means[arm], 0.5)})
    made = sqlite_api.act_many(name, 1000, distribution=True)
    counts, [probabilities] = (
        Counter(d["arm"] for d in made),
        {tuple(d["distribution"].values()) for d in made},
    )
    assert probabilities[0] == pytest.approx(0.4)
    assert probabilities[1] > 3 * probabilities[2]
    assert [counts[arm] / 1000 for arm in means] == pytest.approx(probabilities, abs=0.03)
    assert sqlite_api.act(name, arms=["best"])["probability"] == 1


@pytest.mark.statistical
@pytest.mark.thorough
def test_caps_keep_a_wave_of_calls_from_piling_on_one_provider():
    capped, shuffled = (
        waves(kind, cap, 30, np.random.default_rng(SEED))
        for kind, cap in (("auto", 0.4), ("uniform", None))
    )
    assert capped < shuffled

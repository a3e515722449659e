"""Limits on metrics, and caps on arms. Each statistical test fails on under 1% of seeds."""

import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.limits.cases import made_up
from benchmarks.limits.runs import play, waves
from longarm import Bandit
from longarm.learners.caps import capped
from tests.learners.driving import SEED
from tests.support.stored import assert_learner_matches_log


def test_a_limit_is_kept_by_mixing_arms_and_the_report_says_how_much_is_used():
    rng = np.random.default_rng(SEED)
    traffic = made_up(rng, 2500)
    reward, used, bandit = play(traffic, rng)
    assert 0.9 < used < 1.05
    assert traffic.gain(reward) > 0.6
    assert bandit.report()["metrics"]["cost"]["limit"]["used"] == pytest.approx(used, abs=0.02)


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


def test_what_keeps_a_limit_is_stored_and_replayed_to_the_last_bit(api):
    metrics = {"cost": {"better": "lower", "limit": 2}}
    name = api.create(learner={"kind": "auto"}, metrics=metrics, holdout={"arm": "a", "share": 0.1})
    outcomes = {
        "a": {"reward": 0, "metrics": {"cost": 1}},
        "b": {"reward": 1, "metrics": {"cost": 5}},
    }
    api.play(name, 360, outcomes.get, batch=20)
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
    counts, [chances] = (
        Counter(d["arm"] for d in made),
        {tuple(d["distribution"].values()) for d in made},
    )
    assert chances[0] == pytest.approx(0.4)
    assert chances[1] > 3 * chances[2]
    assert [counts[arm] / 1000 for arm in means] == pytest.approx(chances, abs=0.03)
    assert sqlite_api.act(name, arms=["best"])["probability"] == 1


def test_caps_keep_a_wave_of_calls_from_piling_on_one_provider():
    capped, shuffled = (
        waves(kind, cap, 30, np.random.default_rng(SEED))
        for kind, cap in (("auto", 0.4), ("uniform", None))
    )
    assert capped < shuffled

"""Outcomes of which only a sample is reported. Each statistical test fails on under 1% of seeds."""

import random
from collections import Counter, defaultdict

import pytest

from longarm.learners.thinning import Thinning
from longarm_client import InvalidRequestError
from tests.support.api import assert_refused, holding
from tests.support.experiments import new_bandit
from tests.support.seeds import shifted
from tests.support.stored import assert_learner_matches_log

RATE, WAVE = 0.05, 200
# How often each fails, and how good its answers are. So their means are 0.72 and 0.49.
MODELS = {"a": (0.2, 0.9), "b": (0.02, 0.5)}


def judged(bandit, waves, models=MODELS, late=0, lost=(), seed=0):
    """Failures are all reported at once, and a sample of the answers so many waves later."""
    rng, due, played = random.Random(shifted(seed)), defaultdict(list), []
    for wave in range(waves):
        for decision in bandit.act_batch([{}] * WAVE):
            played.append(decision.arm)
            failures, quality = models[decision.arm]
            if rng.random() < failures:
                due[wave].append({"decision": decision, "reward": 0})
            elif rng.random() < RATE and decision.arm not in lost:
                judgement = {"reward": int(rng.random() < quality), "sample_rate": RATE}
                due[wave + late].append({"decision": decision, **judgement})
        bandit.seconds += 1
        bandit.feedback_batch(due.pop(wave, ()))
    return played


@pytest.mark.thorough
@pytest.mark.statistical
@pytest.mark.parametrize(("kind", "late"), [("auto", 0), ("auto", 10), ("thompson", 0)])
def test_the_better_model_wins_although_it_fails_more_often(kind, late):
    played = judged(new_bandit(learner={"kind": kind}), 100, late=late)
    assert played[-5000:].count("a") > 3500


@pytest.mark.statistical
def test_the_report_finds_the_true_means_and_misses_nothing():
    bandit = new_bandit(feedback={"window_seconds": 5}, holdout={"arm": "b", "share": 0.2})
    judged(bandit, 150)
    bandit.seconds += 10
    report = bandit.report()
    for arm, mean in zip(report["arms"], [0.72, 0.49], strict=True):
        assert arm["mean"] == pytest.approx(mean, abs=0.06)
        assert arm["estimate"]["low"] < mean < arm["estimate"]["high"] < mean + 0.2
        assert arm["missing"] == 0
    assert report["arms"][0]["percentiles"]["50"] == 1
    assert report["lift"]["low"] < 0.115 < report["lift"]["high"]
    assert report["verdict"]["arm"] == "a"
    assert not report["warnings"]
    ranged = bandit.report(since="1970-01-01T00:00:00Z")
    assert ranged["arms"][0]["mean"] == pytest.approx(report["arms"][0]["mean"])


@pytest.mark.statistical
def test_an_arm_whose_judgements_are_lost_is_still_noticed():
    bandit = new_bandit()
    judged(bandit, 30, lost={"b"})
    report = bandit.report()
    assert [(one["code"], one["arm"]) for one in report["warnings"]] == [
        ("arm_missing_outcomes", "b")
    ]
    assert report["arms"][1]["missing"] > 2500


@pytest.mark.statistical
@pytest.mark.thorough
def test_equal_means_that_are_sampled_differently_seldom_get_a_verdict():
    """At the promised 5% this would fail on 1% of seeds."""
    alarms = 0
    for seed in range(30):
        bandit, found = new_bandit(seed=seed), False
        for look in range(8):
            judged(bandit, 3, {"a": (0.4, 1.0), "b": (0, 0.6)}, seed=shifted(100) * seed + look)
            report = bandit.report()
            found |= report["verdict"]["code"] == "best_arm" or bool(report["warnings"])
        alarms += found
    assert alarms <= 5


@pytest.mark.statistical
def test_thinning_keeps_each_weight_in_proportion_and_ends_with_the_sampling():
    thinning, rng, kept, offered = Thinning(), random.Random(shifted()), Counter(), Counter()
    thinning.keeps("a", 20)
    for weight in rng.choices([1, 4, 20], k=30_000):
        offered[weight] += weight / 20
        kept[weight] += thinning.keeps(rng.choice("abc"), weight)
    assert dict(kept) == pytest.approx(dict(offered), rel=0.15)
    for _ in range(2048):
        thinning.keeps("a", 1)
    assert thinning.keeps_all


@pytest.mark.parametrize(
    ("settings", "report", "named"),
    [
        ({"feedback": {"default": 0}}, {"reward": 1}, "feedback.default"),
        ({"feedback": {"combine": "sum"}}, {"reward": 1}, "feedback.combine"),
        ({"metrics": {"m": {"default": 0}}}, {"metrics": {"m": 1}}, "metrics.m.default"),
        ({}, {"reward": 1, "sample_rate": 0}, "sample_rate"),
        ({}, {"reward": 1, "sample_rate": 1.5}, "sample_rate"),
    ],
)
def test_a_rate_that_cannot_hold_is_refused(settings, report, named):
    bandit = new_bandit(**settings)
    with pytest.raises(InvalidRequestError, match=named):
        bandit.feedback(bandit.act(), **{"sample_rate": 0.5} | report)


def test_a_page_cannot_make_its_report_count_more(admin_api):
    name = admin_api.create(feedback={"bounds": [0, 1]})
    with holding(admin_api, "client", name) as page:
        refusal = page.try_feedback(page.act(name), reward=1, sample_rate=0.001)
    assert_refused(refusal, 403, "forbidden", "sample_rate")


def test_each_value_keeps_its_own_rate_in_the_log_and_the_export(sqlite_api):
    api, settings = sqlite_api, {"arms": ["a"], "metrics": {"cost": {}, "tone": {}}}
    name = api.create(**settings)
    first, second = api.act_many(name, 2)
    api.feedback(first, reward=0, metrics={"cost": 1, "tone": 0})
    api.feedback(second, metrics={"cost": 3})
    api.feedback(second, reward=1, metrics={"tone": 5}, sample_rate=0.25)
    assert_learner_matches_log(api.database_url, name)

    rows = api.log(name)
    assert [one["sample_rate"] for one in rows] == [None, 0.25]
    assert [one["metric_sample_rates"] for one in rows] == [None, {"tone": 0.25}]
    report = api.report(name)
    assert report["arms"][0]["mean"] == 0.8
    assert {key: one["mean"] for key, one in report["metrics"].items()} == {"cost": 2, "tone": 4}

from random import Random

import pytest

from longarm.database import codec
from longarm.experiments.jobs.model import Evaluate
from longarm.experiments.settings import ExperimentSettings
from longarm.history.evaluations.model import Scorer
from longarm.history.imports.entries import ImportReader
from longarm.history.imports.model import ImportedRow
from longarm.learners.offers import Arm
from tests.support.seeds import shifted

ARMS = ImportReader([Arm("a"), Arm("b")])


def scorer(*kinds):
    plan = Evaluate(learners=[{"kind": kind} for kind in kinds])
    return Scorer(ExperimentSettings(), plan.learners, ["rule"])


def add(scorer, arm, outcome, probability, rule, context=None):
    row = ImportedRow(row=0, arm=arm, outcome=outcome, probability=probability, context=context)
    scorer.add(ARMS.decision(row), outcome, {"rule": rule}, lists_offer=False)


@pytest.mark.thorough
def test_one_that_is_stored_and_resumed_ends_the_same():
    draw, whole, resumed = Random(shifted()), scorer("auto"), scorer("auto")
    for at in range(300):
        round_ = draw.choice("ab"), draw.random(), 0.5, "a", {"n": draw.random()}
        add(whole, *round_)
        add(resumed, *round_)
        if at % 70 == 0:
            state, resumed = codec.decode(codec.encode(resumed.dump())), scorer("auto")
            resumed.restore(state)
    assert resumed.evaluation() == whole.evaluation()


@pytest.mark.thorough
@pytest.mark.statistical
@pytest.mark.parametrize("offset", [0, 1e9])
def test_choices_that_the_log_never_made_widen_the_interval_to_the_truth(offset):
    """For 6% of visitors the rule plays b, which pays them 0, and which the log never tried."""
    draw, found = Random(shifted()), scorer()
    for _ in range(6_000):
        rule = "b" if draw.random() < 0.06 else "a"
        add(found, "a", offset + (draw.random() < 0.8), 1.0, rule)
    evaluation = found.evaluation()
    estimate = evaluation.policies[0].estimate
    assert estimate.low < offset + 0.8 * 0.94 < estimate.high
    assert "little_overlap" in [limit.code for limit in evaluation.limits]


@pytest.mark.statistical
def test_a_rule_that_met_no_click_is_not_said_to_get_none():
    draw, found = Random(shifted()), scorer()
    for _ in range(2_000):
        arm = "b" if draw.random() < 0.05 else "a"
        add(
            found,
            arm,
            float(arm == "a" and draw.random() < 0.02),
            0.05 if arm == "b" else 0.95,
            "b",
        )
    assert found.evaluation().policies[0].estimate.high > 0.02


def test_a_reader_may_ask_and_only_the_newest_are_kept(admin_api):
    name = admin_api.create()
    key = admin_api.ok("POST", "/keys", {"role": "reader", "experiments": [name]})["key"]
    options = {"json": {}, "headers": {"Authorization": f"Bearer {key}"}}
    jobs = [admin_api.post(f"/experiments/{name}/evaluations", **options).json() for _ in range(11)]
    assert admin_api.finish(name, jobs[-1])["evaluation"]["limits"][0]["code"] == "no_rounds"
    found = [admin_api.get(f"/experiments/{name}/jobs/{job['id']}").status_code for job in jobs]
    assert found == [404] + [200] * 10
    other = admin_api.post(f"/experiments/{admin_api.create()}/evaluations", **options)
    assert other.status_code == 403


def test_the_experiments_own_learner_is_not_shown_as_a_better_one(sqlite_api):
    name, draw = (
        sqlite_api.create(learner={"kind": "auto"}, exploration_floor=0.4),
        Random(shifted()),
    )
    sqlite_api.play(name, 400, lambda arm: {"reward": draw.gauss(arm == "b", 1)})
    body = {"learners": [{"kind": "auto"}, {"kind": "uniform"}]}
    job = sqlite_api.finish(name, sqlite_api.ok("POST", f"/experiments/{name}/evaluations", body))
    [limit] = job["evaluation"]["limits"]
    assert (limit["code"], limit["message"][:4]) == ("own_learner", "auto")


@pytest.mark.thorough
@pytest.mark.statistical
def test_a_learner_gets_no_estimate_from_a_log_with_too_few_of_the_arms_that_it_would_try():
    draw, found = Random(shifted()), scorer("thompson")
    for _ in range(3_000):
        arm = "b" if draw.random() < 0.015 else "a"
        outcome = draw.gauss(0, 1) if arm == "a" else draw.gauss(-0.1, 1)
        add(found, arm, outcome, 0.015 if arm == "b" else 0.985, None)
    evaluation = found.evaluation()
    assert evaluation.policies[0].estimate is None
    assert any("A live one would learn" in limit.message for limit in evaluation.limits)

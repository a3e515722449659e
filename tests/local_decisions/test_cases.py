"""The shared cases, for the evaluator that the server and the Python SDK share."""

import json
import time
from collections import Counter
from itertools import product
from pathlib import Path
from random import Random

import pytest
from scipy.stats import chisquare

from longarm_client import LongarmError
from longarm_client._hashing import hash_bucket, text_hash
from longarm_client._local.deciding import Decider
from longarm_client._local.outbox import Outbox
from longarm_client._local.policy import Policy

SHARED = json.loads((Path(__file__).parents[2] / "clients/policy-cases.json").read_bytes())
CASES = [
    pytest.param(SHARED["policy"] | group["changes"], case, id=f"{group['name']}, {number}")
    for group in SHARED["groups"]
    for number, case in enumerate(group["cases"])
]


def decide(published, context=None, arms=None, subject=None):
    deciding = Decider(Outbox(10**6), Random())
    return deciding.act("any", Policy(published), context, arms, subject, True)


@pytest.mark.parametrize(("published", "case"), CASES)
def test_a_case(published, case):
    request = [case.get(name) for name in ("context", "arms", "subject")]
    if "error" in case:
        with pytest.raises(LongarmError) as caught:
            decide(published, *request)
        assert caught.value.code == case["error"]
        return
    decision = decide(published, *request)
    assert decision.holdout == case.get("holdout", False)
    assert decision.distribution == pytest.approx(case["probabilities"])
    assert decision.probability == decision.distribution[decision.arm] > 0
    assert decision.payload == published["payloads"][published["arms"].index(decision.arm)]
    if not decision.holdout:
        policy = Policy(published)
        rows = policy.distributions(policy.candidates(case.get("arms")), [case.get("context")] * 2)
        assert rows == [list(decision.distribution.values())] * 2


def test_the_floor_is_the_same_whether_or_not_all_the_arms_are_named():
    for published, case in (one.values for one in CASES):
        policy, context = Policy(published | {"floor": 0.3}), case.get("context")
        named, unnamed = policy.candidates(policy.arms), policy.candidates(None)
        expected = policy.probabilities(named, context)
        assert policy.probabilities(unnamed, context) == pytest.approx(expected)


def test_the_arms_of_subjects(monkeypatch):
    published = SHARED["policy"] | SHARED["draws"]["changes"]
    for case in SHARED["draws"]["cases"]:
        monkeypatch.setattr(time, "time", lambda case=case: case["at"] / 1000)
        assert decide(published, None, case.get("arms"), case["subject"]).arm == case["arm"]


SUBJECTS = [f"user-{number:05}" for number in range(10_000)]


def drawn(chances, now=0):
    policy = Policy(SHARED["policy"])
    return [policy.subject_draws.draw(subject, now, [0, 1, 2], chances) for subject in SUBJECTS]


def test_a_subjects_arm_has_its_probability_whatever_their_group_and_their_last_arm():
    """With a sound hash, this fails for one salt in a thousand."""
    chances = [0.6, 0.39, 0.01]
    policy = Policy(SHARED["policy"] | {"holdout": {"arm": "a", "share": 0.3}})
    groups = map(policy.is_held_out, SUBJECTS)
    seen = Counter(zip(groups, drawn(chances), drawn([0.5, 0.5, 0], now=60), strict=True))
    expected = {
        (group, first, second): len(SUBJECTS) * share * chances[first] / 2
        for group, share in ((True, 0.3), (False, 0.7))
        for first, second in product(range(3), range(2))
    }
    assert chisquare([seen[cell] for cell in expected], [*expected.values()]).pvalue > 0.001


def test_a_stand_in_for_another_offer_has_its_probability(monkeypatch):
    """With a sound hash, this fails for one salt in 15,000."""
    monkeypatch.setattr(time, "time", lambda: 4e9)
    policy = Policy(SHARED["policy"] | {"floor": 1})
    deciding, stand_ins = Decider(Outbox(10**8), Random()), []
    for subject in SUBJECTS[:4_000]:
        if deciding.act("any", policy, None, ["a", "b"], subject, False).arm == "a":
            stand_ins.append(deciding.act("any", policy, None, ["b", "c"], subject, False).arm)
    assert stand_ins.count("b") / len(stand_ins) == pytest.approx(0.5, abs=0.045)


def test_a_new_policy_moves_only_the_subjects_that_it_must():
    before, after = drawn([0.4, 0.3, 0.3]), drawn([0.2, 0.4, 0.4], now=59)
    assert {old for old, new in zip(before, after, strict=True) if old != new} == {0}


def test_the_hashes():
    for case in SHARED["hashes"]:
        assert text_hash(case["salt"], case["text"]) == case["hash"]


def test_two_experiments_hold_out_their_subjects_independently():
    subjects = [f"user-{number:05}" for number in range(20_000)]
    one, other = ({s for s in subjects if hash_bucket(salt, s) < 0.2} for salt in ("00aa", "00ab"))
    assert [len(one), len(other)] == pytest.approx([4_000] * 2, abs=230)
    assert len(one & other) == pytest.approx(800, abs=110)

"""The shared cases, for the server's reading of a policy and for the Python SDK's."""

import json
from pathlib import Path
from random import Random

import pytest

from longarm.common import lots
from longarm.common.errors import InvalidRequestError, NoActiveArmError
from longarm.local import following
from longarm.local.policy import PublishedPolicy
from longarm_client import LongarmError
from longarm_client._local import model
from longarm_client._local.deciding import Deciding
from longarm_client._local.outbox import Outbox
from longarm_client._local.policy import Policy

SHARED = json.loads((Path(__file__).parents[2] / "clients/policy-cases.json").read_bytes())
CASES = [
    pytest.param(SHARED["policy"] | group["changes"], case, id=f"{group['name']}, {number}")
    for group in SHARED["groups"]
    for number, case in enumerate(group["cases"])
]


def by_the_sdk(published, case):
    request = (case.get(name) for name in ("context", "arms", "subject"))
    try:
        decision = Deciding(Outbox(10**6), Random()).act("any", Policy(published), *request, True)
    except LongarmError as error:
        return error.code
    assert decision.probability == decision.distribution[decision.arm] > 0
    assert decision.payload == published["payloads"][published["arms"].index(decision.arm)]
    return decision.holdout, decision.distribution


def by_the_server(published, case):
    policy = PublishedPolicy.model_validate(published)
    try:
        places = following.candidates(policy, case.get("arms"))
    except InvalidRequestError:
        return "not_local"
    except NoActiveArmError as error:
        return error.code
    names, holdout = [policy.arms[at] for at in places], following.holdout_among(policy, places)
    if holdout and lots.lot(policy.salt, case["subject"]) < holdout.share:
        return True, {name: float(name == holdout.arm) for name in names}
    found = following.probabilities(policy, places, case.get("context"))
    return False, dict(zip(names, found, strict=True))


@pytest.mark.parametrize("decide", [by_the_sdk, by_the_server])
@pytest.mark.parametrize(("published", "case"), CASES)
def test_a_case(decide, published, case):
    found = decide(published, case)
    if "error" in case:
        assert found == case["error"]
    else:
        assert found == (case.get("holdout", False), pytest.approx(case["probabilities"]))


@pytest.mark.parametrize("text_hash", [lots.text_hash, model.text_hash])
def test_the_hashes(text_hash):
    for case in SHARED["hashes"]:
        assert text_hash(case["salt"], case["text"]) == case["hash"]


def test_two_experiments_hold_out_their_subjects_independently():
    subjects = [f"user-{number:05}" for number in range(20_000)]
    one, other = ({s for s in subjects if lots.lot(salt, s) < 0.2} for salt in ("00aa", "00ab"))
    assert [len(one), len(other)] == pytest.approx([4_000] * 2, abs=230)
    assert len(one & other) == pytest.approx(800, abs=110)

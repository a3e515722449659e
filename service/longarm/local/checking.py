"""Whether a policy that the server published could have made an uploaded decision."""

import hmac
import math

from longarm.common.errors import (
    DecisionNotFoundError,
    ForbiddenError,
    InvalidRequestError,
    NoActiveArmError,
)
from longarm.common.instants import Instant
from longarm.decisions.model import Chosen, local_log, local_prefix
from longarm.experiments.candidates import ArmSet, Candidates
from longarm.experiments.model import Experiment
from longarm.learners.base import Arm, Choice, Offer, UnsuitableError
from longarm.local.making import HOUR, signature
from longarm.local.policy import Policy
from longarm.local.schemas import LocalDecision
from longarm_client import LongarmError
from longarm_client._local.policy import Policy as Evaluator

_PUBLIC_HOURS = 24
_ROUNDING = 1e-6


def arms_of(experiment: Experiment, policy: Policy, public: bool, now: Instant) -> ArmSet:
    """The policy's arms with their features, if it may be used."""
    if policy.id_prefix != local_prefix(experiment.log):
        raise DecisionNotFoundError("policy: its experiment has been reset or deleted since")
    is_signed = hmac.compare_digest(policy.version, signature(experiment, policy))
    if not (is_signed and experiment.traffic.local.signing_key):
        raise InvalidRequestError("policy: it is not as this server published it")
    if public and now // HOUR - policy.hour > _PUBLIC_HOURS:
        raise ForbiddenError("policy: with a client key it may be a day old at most")
    if policy.arms == [arm.name for arm in experiment.catalog.active.arms]:
        return experiment.catalog.active
    features = {arm.name: arm.features for arm in experiment.settings.arms}
    arms = tuple(Arm(name, features.get(name)) for name in policy.arms)
    try:
        experiment.settings.build_learner().check(arms)
    except UnsuitableError as error:
        raise InvalidRequestError(f"policy: its arms no longer suit the learner: {error}") from None
    return ArmSet.of(arms)


def as_chosen(
    policy: Policy, evaluator: Evaluator, arm_set: ArmSet, claim: LocalDecision, pending: int
) -> Chosen:
    """With the server's own probabilities."""
    if not (claim.decision_id.startswith(policy.id_prefix) and local_log(claim.decision_id)):
        raise InvalidRequestError("decision_id: it must be `id_prefix` and 22 to 64 characters")
    try:
        places = evaluator.candidates(claim.arms)
    except LongarmError as error:
        kind = NoActiveArmError if error.code == "no_active_arm" else InvalidRequestError
        raise kind("arms: they are not among the policy's active ones") from None
    names, control = [policy.arms[at] for at in places], evaluator.control_among(places)
    holdout = control is not None
    is_held_out = holdout and (
        evaluator.is_held_out(claim.subject) if claim.subject else claim.holdout
    )
    if claim.holdout != is_held_out:
        raise InvalidRequestError("holdout: the policy puts this request in the other group")

    context = claim.context or None
    chances = (
        [float(at == control) for at in places]
        if is_held_out
        else evaluator.probabilities(places, context)
    )
    if claim.arm not in names:
        raise InvalidRequestError("arm: it is not among the candidates")
    index = names.index(claim.arm)
    if not math.isclose(claim.probability, chances[index], rel_tol=_ROUNDING):
        raise InvalidRequestError("probability: the policy gives this arm another")
    candidates = Candidates(arm_set, None if names == policy.arms else places)
    choice = Choice(Offer(candidates.arms(), context, pending), chances, index)
    return Chosen(
        candidates, choice, is_held_out, policy.learned, compared=holdout and len(names) > 1
    )

"""Checks that a policy which the server published could have made an uploaded decision."""

import hmac
import math
from collections.abc import Sequence

from cachetools import LRUCache, cached
from msgspec import Struct

from longarm.common.errors import (
    DecisionNotFoundError,
    ForbiddenError,
    InvalidRequestError,
    NoActiveArmError,
)
from longarm.common.instants import Instant
from longarm.decisions.ids import local_id_pattern, local_prefix
from longarm.experiments.candidates import ArmSet, Candidates
from longarm.experiments.model import Experiment
from longarm.learners.base import UnsuitableError
from longarm.learners.offers import Arm
from longarm.local_decisions.making import HOUR, signature
from longarm.local_decisions.policy import SignedPolicy
from longarm.local_decisions.schemas import LocalDecision
from longarm_client import LongarmError
from longarm_client._local.policy import Policy as Evaluator

_PUBLIC_HOURS = 24
_ROUNDING = 1e-6
_EVALUATORS_KEPT = 16


def _arms_of(experiment: Experiment, policy: SignedPolicy, public: bool, now: Instant) -> ArmSet:
    """Check that the policy may be used, and return its arms with their features."""
    if policy.id_prefix != local_prefix(experiment.log):
        raise DecisionNotFoundError("policy: its experiment has been reset or deleted since")
    is_signed = hmac.compare_digest(policy.version, signature(experiment, policy))
    if not (is_signed and experiment.state.local.signing_key):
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


class Claim(Struct, gc=False):
    """An uploaded decision that has passed its check, with the server's own probabilities."""

    offered: Sequence[Arm]
    """All the arms that were offered, even if a pause left only one candidate."""
    candidates: Candidates
    probabilities: Sequence[float]
    index: int
    holdout: bool
    compared: bool


class Checker:
    """Checks the uploaded decisions of one policy."""

    def __init__(
        self, experiment: Experiment, policy: SignedPolicy, public: bool, now: Instant
    ) -> None:
        self._arms = Candidates.of(_arms_of(experiment, policy, public, now))
        self._evaluator, self._id_pattern = _evaluator(policy), local_id_pattern(experiment.log)
        self._usual = self._offer(None)

    def check(self, made: LocalDecision) -> Claim:
        if not self._id_pattern.fullmatch(made["decision_id"]):
            raise InvalidRequestError("decision_id: it must be `id_prefix` and 22 to 64 characters")
        evaluator, arms, subject = self._evaluator, made.get("arms"), made.get("subject")
        offered, candidates, places, indexes, control = self._offer(arms) if arms else self._usual
        is_held_out = claims_holdout = made.get("holdout", False)
        if control is None or subject:
            is_held_out = control is not None and evaluator.is_held_out(str(subject))
        if claims_holdout != is_held_out:
            raise InvalidRequestError("holdout: the policy puts this request in the other group")

        if is_held_out:
            probabilities = [float(at == control) for at in places]
        else:
            probabilities = evaluator.probabilities(places, made.get("context") or None)
        if (index := indexes.get(made["arm"])) is None:
            raise InvalidRequestError("arm: it is not among the candidates")
        if not math.isclose(made["probability"], probabilities[index], rel_tol=_ROUNDING):
            raise InvalidRequestError("probability: the policy gives this arm another")
        compared = control is not None and len(places) > 1
        return Claim(offered, candidates, probabilities, index, is_held_out, compared)

    def _offer(
        self, names: Sequence[str] | None
    ) -> tuple[Sequence[Arm], Candidates, list[int], dict[str, int], int | None]:
        try:
            places = self._evaluator.candidates(names)
        except LongarmError as error:
            kind = NoActiveArmError if error.code == "no_active_arm" else InvalidRequestError
            raise kind("arms: they are not among the policy's active ones") from None
        every = self._arms
        is_all = places == list(range(len(every.arms)))
        candidates = every if is_all else Candidates.of(every.arm_set, places)
        offered = every.arms if names is None else [Arm(name) for name in names]
        indexes = {arm.name: index for index, arm in enumerate(candidates.arms)}
        return offered, candidates, places, indexes, self._evaluator.control_among(places)


@cached(LRUCache(_EVALUATORS_KEPT), key=lambda policy: policy.version)
def _evaluator(policy: SignedPolicy) -> Evaluator:
    """The signature has been checked, so the version identifies the whole policy in the cache."""
    return Evaluator(policy.model_dump())

"""What each arm would have earned if it had always been played, from a log of random choices.

An outcome has the weight 1/p, where p is the probability that its arm had. The self-normalised
estimate divides the weighted sum by the sum of the weights (Hájek). It and its interval are the
ones that the report gives. The plain estimate divides by the number of rounds instead (Horvitz and
Thompson). That is unbiased, but usually much noisier.

A round is used only if every candidate had a probability above 0. That is known before the draw, so
it causes no bias, and it keeps the arms comparable.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from msgspec import convert

from longarm.common.arrays import Floats
from longarm.common.values import Answer
from longarm.verdict.boundary import Boundary
from longarm.verdict.clusters import Clusters, bucket_of
from longarm.verdict.estimates import Estimate, Interval, divide
from longarm.verdict.means import mean_intervals
from longarm.verdict.sums import (
    INVERSE,
    KINDS,
    OFFERED,
    PLAYED,
    W2,
    W2Y2,
    WY,
    W,
    Y,
    has_enough_large,
    played_terms,
    shifted,
)
from longarm.verdict.tally import places

LEAST_SHOWN = 30
"""An arm or a policy gets no estimate with fewer effective outcomes than this."""

_SMALLEST_PROBABILITY = 1e-100  # so that a squared weight stays finite
_ARMS_NAMED = 5
_NOT_RANDOM = "not random"
_AT_ONCE = 4_096


class ArmValue(Answer):
    name: str
    offered: int
    played: int
    effective_samples: float
    self_normalised: Interval | None
    plain: Interval | None
    limits_used: dict[str, float | None] = {}
    """The use of each metric's limit: 1 at the limit, and more past it. Backups are left out."""


class PolicyValue(Answer):
    name: str
    estimate: Interval | None
    """The policy's mean outcome. Null if the log cannot tell."""
    difference: Interval | None
    """The policy's mean minus the mean that was actually earned in the same rounds."""
    effective_samples: float
    rounds: int
    limits_used: dict[str, float | None] = {}
    """The use of each metric's limit: 1 at the limit, and more past it."""


class EvaluationLimit(Answer):
    """Something that the log cannot tell."""

    code: Literal[
        "no_rounds",
        "deterministic",
        "zero_probability",
        "missing_outcomes",
        "few_samples",
        "few_large_outcomes",
        "not_always_offered",
        "weights_do_not_add_up",
        "similar_arms",
        "little_overlap",
        "not_in_order",
        "own_learner",
        "past_limit",
    ]
    message: str


class Evaluation(Answer):
    rounds: int
    mean: float | None
    """The mean outcome that was actually earned."""
    left_out: dict[str, int]
    arms: list[ArmValue]
    policies: list[PolicyValue] = []
    """The learners and the rules that were asked about."""
    limits: list[EvaluationLimit]


class Evaluator:
    """Takes a log one round at a time. Its memory grows only with the number of arms."""

    def __init__(self) -> None:
        self._origin: float | None = None
        self._sums: defaultdict[str, Floats] = defaultdict(lambda: np.zeros(KINDS))
        self._unsummed: list[tuple[str, float, float, int]] = []
        self._clusters = Clusters()
        self._rounds, self._is_signed = 0, False
        self._offered: Counter[str] = Counter()
        self._inverses: defaultdict[str, float] = defaultdict(float)
        self._offered_to_all = 0
        self._left_out: Counter[str] = Counter()
        self._denied: set[str] = set()

    def add(
        self,
        arm: str,
        outcome: float,
        probability: float,
        offer: Mapping[str, float] | None = None,
        subject: str | None = None,
    ) -> None:
        """`offer` has each candidate's probability. Without it, every arm counts as offered."""
        denied = [name for name, probability in (offer or {}).items() if probability == 0]
        if denied or probability == 1:
            self._denied.update(denied)
            self.leave_out(_NOT_RANDOM)
            return
        weight = 1 / max(probability, _SMALLEST_PROBABILITY)
        if offer is None:
            self._offered_to_all += 1
            self._inverses[arm] += weight**2  # on average, the sum of 1/p over all the rounds
        for name, probability in (offer or {}).items():
            self._offered[name] += 1
            self._inverses[name] += 1 / max(probability, _SMALLEST_PROBABILITY)
        if self._origin is None:
            self._origin = outcome
        self._rounds += 1
        self._is_signed |= bool(outcome < 0)
        bucket = bucket_of(subject, self._rounds)
        self._unsummed.append((arm, weight, outcome - self._origin, bucket))
        if len(self._unsummed) == _AT_ONCE:
            self._sum_up()

    def leave_out(self, reason: str) -> None:
        self._left_out[reason] += 1

    def evaluation(self) -> Evaluation:
        self._sum_up()
        names = sorted({*self._sums, *self._offered, *self._denied}, key=_natural)
        sums = np.array([self._sums[name] for name in names]).reshape(-1, KINDS).T
        sums[OFFERED] = [self._offered[name] + self._offered_to_all for name in names]
        sums[INVERSE] = [self._inverses[name] for name in names]
        origin, rounds, is_sound = self._origin or 0.0, self._rounds, has_enough_large(sums)
        boundary, effects = Boundary().shared_by(max(len(names), 2)), self._design_effects(names)
        means, intervals = mean_intervals(sums, origin, effects, boundary, self._is_signed)
        means = replace(means, error=means.error * np.sqrt(effects))
        arms = []
        for at, name in enumerate(names):
            is_shown = is_sound and means.size[at] >= LEAST_SHOWN
            own = shifted(sums[:, at], -origin)
            arms.append(
                ArmValue(
                    name=name,
                    offered=int(own[OFFERED]),
                    played=int(own[PLAYED]),
                    effective_samples=float(means.size[at]),
                    self_normalised=intervals[at] if is_shown else None,
                    plain=_plain(own, means[at], boundary) if is_shown else None,
                )
            )
        limits = _limits_of_log(rounds, self._left_out, sorted(self._denied)) + _similar(names)
        return Evaluation(
            rounds=rounds,
            mean=origin + sums[Y].sum() / rounds if rounds else None,
            left_out=self._left_out,
            arms=arms,
            limits=limits + (_limits_of_arms(rounds, arms, is_sound) if rounds else []),
        )

    def dump(self) -> dict[str, Any]:
        return vars(self) | {"_denied": sorted(self._denied)}

    def restore(self, state: dict[str, Any]) -> None:
        self._origin, self._offered_to_all = state["_origin"], state["_offered_to_all"]
        self._rounds, self._is_signed = state["_rounds"], state["_is_signed"]
        self._unsummed, self._clusters = state["_unsummed"], convert(state["_clusters"], Clusters)
        for name in ("_sums", "_offered", "_inverses", "_left_out", "_denied"):
            getattr(self, name).update(state[name])

    def _design_effects(self, names: Sequence[str]) -> Floats:
        """An arm that was never played has no buckets, and gets 1."""
        effects, played = np.ones(len(names)), self._clusters.names
        effects[places(played, names)] = self._clusters.of_means(played)
        return effects

    def _sum_up(self) -> None:
        if self._unsummed:
            arms, weights, outcomes, buckets = zip(*self._unsummed, strict=True)
            terms = played_terms(np.array(weights), np.array(outcomes))
            for arm, own in zip(arms, terms.T, strict=True):
                self._sums[arm][W:] += own
            names, plain = list(self._sums), np.array([np.ones(len(arms)), outcomes])
            self._clusters = self._clusters.with_rows(
                names, places(arms, names), np.array(buckets, np.uint16), plain, names
            )
            self._unsummed = []


def _plain(sums: Floats, mean: Estimate, boundary: Boundary) -> Interval | None:
    """The plain estimate. None if the arm's weights clearly do not average 1 over the rounds that
    offered it, as they would if the probabilities were true."""
    weights = _per_round(sums[W], sums[W2], sums[OFFERED], mean)
    if abs(weights.value - 1) > boundary.radius(replace(weights, skew=np.array(0.0))) + 1e-9:
        return None
    outcomes = _per_round(sums[WY], sums[W2Y2], sums[OFFERED], mean)
    outcomes = replace(outcomes, error=np.maximum(outcomes.error, mean.error))
    return Interval.around(outcomes.value, boundary.radius(outcomes))


def _per_round(total: Floats, squares: Floats, rounds: Floats, like: Estimate) -> Estimate:
    """The mean of terms that are 0 where the arm was not played."""
    mean = divide(total, rounds)
    error = divide(np.sqrt(np.maximum(squares - mean * total, 0)), rounds)
    return replace(like, value=mean, error=error)


def _limits_of_log(
    rounds: int, left_out: Counter[str], denied: Sequence[str]
) -> list[EvaluationLimit]:
    limits = []
    remedy = "An `exploration_floor` gives every arm a chance."
    if fixed := left_out[_NOT_RANDOM]:
        if rounds < LEAST_SHOWN:
            message = (
                f"This log cannot answer: only {rounds:,} of its {rounds + fixed:,} rounds gave "
                f"every arm a chance, as with a deterministic learner. {remedy}"
            )
            limits.append(EvaluationLimit(code="deterministic", message=message))
        else:
            message = (
                f"In {fixed:,} rounds {_some(denied) or 'every other arm'} had probability 0, so "
                f"the estimates hold only for the other {rounds:,}. {remedy}"
            )
            limits.append(EvaluationLimit(code="zero_probability", message=message))
    elif not rounds:
        message = "This log cannot answer: none of the learner's own choices has an outcome."
        limits.append(EvaluationLimit(code="no_rounds", message=message))
    if rounds and left_out["expired"]:
        message = "Expired decisions have no outcome, which flatters an arm that fails silently."
        limits.append(EvaluationLimit(code="missing_outcomes", message=message))
    return limits


def _limits_of_arms(rounds: int, arms: Sequence[ArmValue], is_sound: bool) -> list[EvaluationLimit]:
    limits = []
    few = [arm.name for arm in arms if arm.effective_samples < LEAST_SHOWN]
    if not is_sound and len(few) < len(arms):
        message = "No estimates: too few large outcomes have been seen for an interval to hold."
        limits.append(EvaluationLimit(code="few_large_outcomes", message=message))
    if names := few:
        message = f"No estimate for {_some(names)}: it takes {LEAST_SHOWN} effective samples."
        limits.append(EvaluationLimit(code="few_samples", message=message))
    if names := [arm.name for arm in arms if arm.self_normalised and arm.offered < rounds]:
        message = (
            f"Not always offered: {_some(names)}. An estimate holds for the rounds that offered "
            "its arm, which may differ from the others."
        )
        limits.append(EvaluationLimit(code="not_always_offered", message=message))
    if names := [arm.name for arm in arms if arm.self_normalised and not arm.plain]:
        message = (
            f"No plain estimate for {_some(names)}: the weights do not add up to the rounds. "
            "Rounds are missing, an arm was not always offered, or the probabilities are wrong."
        )
        limits.append(EvaluationLimit(code="weights_do_not_add_up", message=message))
    return limits


def _similar(names: Sequence[str]) -> list[EvaluationLimit]:
    spellings = Counter(name.casefold() for name in names)
    if not (alike := [name for name in names if spellings[name.casefold()] > 1]):
        return []
    message = f"These differ only in their capitals, and count as separate arms: {_some(alike)}."
    return [EvaluationLimit(code="similar_arms", message=message)]


def _some(names: Sequence[str]) -> str:
    more = len(names) - _ARMS_NAMED
    return ", ".join(map(repr, names[:_ARMS_NAMED])) + (f" and {more} more" if more > 0 else "")


def _natural(name: str) -> tuple[int, str]:
    """Puts the arm 9 before the arm 10."""
    return len(name) if name.isdecimal() else 0, name

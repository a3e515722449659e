"""What each arm would have earned if it had always been played, from a log of random choices.

An outcome counts 1/p times, where p is the chance that its arm had. The plain estimate divides the
weighted sum by the number of rounds (Horvitz and Thompson): it is unbiased, but noisy. The
self-normalised one divides it by the sum of the weights (Hájek), and is usually much the tighter.

Only rounds in which every candidate had a chance are used. That is settled before the draw, so it
biases nothing, and it keeps the arms comparable.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Literal

from longarm.common.values import Answer
from longarm.statistics.intervals import MIN_COUNT, Interval, around, mean_interval, pooled_spread
from longarm.statistics.running_mean import RunningMean

_SMALLEST_PROBABILITY = 1e-100  # so that a squared weight stays finite
_ARMS_NAMED = 5
_NOT_RANDOM = "not random"


class ArmValue(Answer):
    name: str
    offered: int
    played: int
    effective_samples: float
    self_normalised: Interval | None
    plain: Interval | None


class Limit(Answer):
    """Something that the log cannot tell."""

    code: Literal[
        "no_rounds",
        "deterministic",
        "zero_probability",
        "missing_outcomes",
        "few_samples",
        "not_always_offered",
        "weights_do_not_add_up",
    ]
    message: str


class Evaluation(Answer):
    rounds: int
    mean: float | None
    """That of the rounds as they were played."""
    left_out: dict[str, int]
    arms: list[ArmValue]
    limits: list[Limit]


class Evaluator:
    """Takes a log one round at a time. Its size grows only with the number of arms."""

    def __init__(self) -> None:
        self._as_played = RunningMean()
        self._weighted: defaultdict[str, RunningMean] = defaultdict(RunningMean)
        self._squares: defaultdict[str, float] = defaultdict(float)
        self._offered: Counter[str] = Counter()
        self._offered_to_all = 0
        self._left_out: Counter[str] = Counter()
        self._denied: set[str] = set()

    def add(
        self, arm: str, outcome: float, probability: float, offer: Mapping[str, float] | None = None
    ) -> None:
        """`offer` has each candidate's probability. Without it, every arm counts as offered."""
        denied = [name for name, chance in (offer or {}).items() if chance == 0]
        if denied or probability == 1:
            self._denied.update(denied)
            self.leave_out(_NOT_RANDOM)
            return
        if offer is None:
            self._offered_to_all += 1
        else:
            self._offered.update(offer.keys())
        weight = 1 / max(probability, _SMALLEST_PROBABILITY)
        self._as_played.add(outcome)
        self._weighted[arm].add(outcome, weight)
        self._squares[arm] += (weight * outcome) ** 2

    def leave_out(self, reason: str) -> None:
        self._left_out[reason] += 1

    def evaluation(self) -> Evaluation:
        rounds = self._as_played.count
        spread = pooled_spread(list(self._weighted.values()))
        names = sorted({*self._weighted, *self._offered, *self._denied}, key=_natural)
        arms = [self._value(name, spread) for name in names]
        return Evaluation(
            rounds=rounds,
            mean=self._as_played.mean if rounds else None,
            left_out=self._left_out,
            arms=arms,
            limits=_limits_of_log(rounds, self._left_out, sorted(self._denied))
            + (_limits_of_arms(rounds, arms) if rounds else []),
        )

    def _value(self, name: str, spread: float) -> ArmValue:
        """`spread` stands in for that of an arm that has not met the others' rare outcomes."""
        weighted, offered = self._weighted[name], self._offered[name] + self._offered_to_all
        effective = weighted.effective_count
        self_normalised = plain = None
        if round(effective) >= MIN_COUNT:
            self_normalised = mean_interval(weighted, spread)
            # With true probabilities, an arm's weights average 1 over the rounds that offer it.
            weights = around(*_per_round(weighted.weight, weighted.weight2, offered), effective)
            if weights.low <= 1 <= weights.high:
                total = weighted.mean * weighted.weight
                mean, error = _per_round(total, self._squares[name], offered)
                plain = around(mean, max(error, spread / math.sqrt(effective)), effective)
        return ArmValue(
            name=name,
            offered=offered,
            played=weighted.count,
            effective_samples=effective,
            self_normalised=self_normalised,
            plain=plain,
        )


def _per_round(total: float, squares: float, rounds: int) -> tuple[float, float]:
    """The mean and standard error of terms that are 0 where the arm was not played."""
    return total / rounds, math.sqrt(max(squares - total**2 / rounds, 0.0)) / rounds


def _limits_of_log(rounds: int, left_out: Counter[str], denied: Sequence[str]) -> list[Limit]:
    limits = []
    remedy = "An `exploration_floor` gives every arm a chance."
    if fixed := left_out[_NOT_RANDOM]:
        if rounds < MIN_COUNT:
            message = (
                f"This log cannot answer: only {rounds:,} of its {rounds + fixed:,} rounds gave "
                f"every arm a chance, as with a deterministic learner. {remedy}"
            )
            limits.append(Limit(code="deterministic", message=message))
        else:
            message = (
                f"In {fixed:,} rounds {_some(denied) or 'every other arm'} had probability 0, so "
                f"the estimates hold only for the other {rounds:,}. {remedy}"
            )
            limits.append(Limit(code="zero_probability", message=message))
    elif not rounds:
        message = "This log cannot answer: none of the learner's own choices has an outcome."
        limits.append(Limit(code="no_rounds", message=message))
    if rounds and left_out["expired"]:
        message = "Expired decisions have no outcome, which flatters an arm that fails silently."
        limits.append(Limit(code="missing_outcomes", message=message))
    return limits


def _limits_of_arms(rounds: int, arms: Sequence[ArmValue]) -> list[Limit]:
    limits = []
    if names := [arm.name for arm in arms if not arm.self_normalised]:
        message = f"No estimate for {_some(names)}: it takes {MIN_COUNT} effective samples."
        limits.append(Limit(code="few_samples", message=message))
    if names := [arm.name for arm in arms if arm.self_normalised and arm.offered < rounds]:
        message = (
            f"Not always offered: {_some(names)}. An estimate holds for the rounds that offered "
            "its arm, which may differ from the others."
        )
        limits.append(Limit(code="not_always_offered", message=message))
    if names := [arm.name for arm in arms if arm.self_normalised and not arm.plain]:
        message = (
            f"No plain estimate for {_some(names)}: the weights do not add up to the rounds. "
            "Rounds are missing, an arm was not always offered, or the probabilities are wrong."
        )
        limits.append(Limit(code="weights_do_not_add_up", message=message))
    return limits


def _some(names: Sequence[str]) -> str:
    more = len(names) - _ARMS_NAMED
    return ", ".join(map(repr, names[:_ARMS_NAMED])) + (f" and {more} more" if more > 0 else "")


def _natural(name: str) -> tuple[int, str]:
    """Puts the arm 9 before the arm 10."""
    return len(name) if name.isdecimal() else 0, name

"""How much of a limit each arm, or another policy, would have used."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from longarm.learners.limits import Limit
from longarm.learners.offers import Choice

_MOST_UNKNOWN = 0.01
"""A policy gets no figure if this share of its choices, or more, is of arms without a value."""


class _Sums(Struct, array_like=True):
    chosen: float = 0.0
    """The sum of the policy's probabilities for the arm."""
    weight: float = 0.0
    total: float = 0.0


class LimitUsage(Struct):
    """One policy's use of the limits.

    A decision without a value counts as its arm's mean, as it does for the limit itself.
    """

    by_metric: dict[str, dict[str, _Sums]] = {}
    """The sums by metric, and then by arm."""

    def add(
        self,
        choice: Choice,
        probabilities: Mapping[str, float],
        measures: Mapping[str, Sequence[float]],
    ) -> None:
        """`measures` has each metric's value and weight. The weight is 0 if the value
        is missing.
        """
        for name, (measure, times) in measures.items():
            arms = self.by_metric.setdefault(name, {})
            for arm, probability in probabilities.items():
                arms.setdefault(arm, _Sums()).chosen += probability
            own, weight = (
                arms[choice.arm.name],
                times * probabilities[choice.arm.name] / choice.probability,
            )
            own.weight, own.total = own.weight + weight, own.total + weight * measure

    def of(self, limits: Mapping[str, Limit]) -> dict[str, float | None]:
        return {name: self._used(name, limit) for name, limit in limits.items()}

    def _used(self, name: str, limit: Limit) -> float | None:
        arms = self.by_metric.get(name, {}).values()
        known = [one for one in arms if one.weight]
        share = sum(one.chosen for one in known)
        if share <= (1 - _MOST_UNKNOWN) * sum(one.chosen for one in arms):
            return None
        return limit.used(sum(one.chosen * one.total / one.weight for one in known) / share)

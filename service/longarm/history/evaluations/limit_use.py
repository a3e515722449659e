"""How much of a limit each arm, or another policy, would have used."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from longarm.learners.base import Choice
from longarm.learners.limits import Limit

_MOST_UNKNOWN = 0.01
"""Of a policy's choices: with more on arms that have no value, it gets no figure."""


class _Sums(Struct, array_like=True):
    chosen: float = 0.0
    """The policy's probabilities for the arm."""
    weight: float = 0.0
    total: float = 0.0


class LimitUsage(Struct):
    """Of one policy. A call without a value counts as its arm's others, as for the limit itself."""

    by_metric: dict[str, dict[str, _Sums]] = {}
    """And then by arm."""

    def add(
        self,
        choice: Choice,
        probabilities: Mapping[str, float],
        measures: Mapping[str, Sequence[float]],
    ) -> None:
        """Each metric has its measure and how many times that counts, or 0 times if it has none."""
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

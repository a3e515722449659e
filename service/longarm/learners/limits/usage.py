"""A limit, and what one decision uses of it."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec import Struct

from longarm.learners.offers import Choice


class Limit(Struct, array_like=True, frozen=True):
    """A limit on a metric's mean or on one of its quantiles.

    Both are limits on the mean of a measure. For a mean, the measure is the value itself. For a
    quantile, it is 1 if the value is past the limit and 0 otherwise.
    """

    value: float
    sign: int
    """1 if lower values of the metric are better, and -1 if higher ones are."""
    quantile: float | None = None

    def measure(self, value: float) -> float:
        return value if self.quantile is None else float(self.sign * (value - self.value) > 0)

    @property
    def bound(self) -> float:
        """The limit on the mean of the measures."""
        if self.quantile is None:
            return self.value
        return 1 - self.quantile if self.sign > 0 else self.quantile

    @property
    def side(self) -> int:
        """1 if lower measures are better, and -1 if higher ones are."""
        return self.sign if self.quantile is None else 1

    def measures_like(self, other: "Limit") -> bool:
        """Whether both limits turn values into the same measures, and so can share a model."""
        if self.quantile is None or other.quantile is None:
            return self.quantile is other.quantile
        return (self.value, self.sign) == (other.value, other.sign)

    def shares_account(self, other: "Limit") -> bool:
        return self.bound == other.bound and self.measures_like(other)

    def used(self, mean: float) -> float | None:
        """Returns how much of the limit a mean measure uses: 1 at the bound, and more past it."""
        if self.bound <= 0 or mean < 0:
            return None
        return mean / self.bound if self.side > 0 else self.bound / mean if mean else None


class MetricValue(NamedTuple):
    after: float
    before: float | None
    """The earlier value, if this is a correction."""
    weight: float
    """How many decisions the value stands for, where only a sample is measured."""
    default: float | None


class Usage(NamedTuple):
    """A decision's metrics, at an entry of the log that settles the decision or changes them."""

    choice: Choice
    limits: Mapping[str, Limit | None]
    """Each metric's limit at the time of the decision."""
    values: Mapping[str, MetricValue]
    serial: int
    """The decision's serial, or 0 if it was imported."""
    made_at: int
    counts: tuple[int, int] | None
    """The calls so far to this arm, and to all backups. A gap reveals calls without feedback."""
    request: int | None
    """An identifier that a first choice shares with its backups."""
    is_backup: bool
    policy_version: int | None

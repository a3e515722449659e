"""A limit, and what is learned of one call that counts against it."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec import Struct

from longarm.learners.base import Choice


class Limit(Struct, array_like=True, frozen=True):
    """One on a quantile is one on a mean too: that of 1 for a value past it, and 0 for the rest."""

    value: float
    sign: int
    """Times this, more of the metric is worse."""
    quantile: float | None = None

    def measure(self, value: float) -> float:
        return value if self.quantile is None else float(self.sign * (value - self.value) > 0)

    @property
    def bound(self) -> float:
        """On the mean of the measures."""
        if self.quantile is None:
            return self.value
        return 1 - self.quantile if self.sign > 0 else self.quantile

    @property
    def side(self) -> int:
        """Times this, a higher measure is worse."""
        return self.sign if self.quantile is None else 1

    def measures_like(self, other: "Limit") -> bool:
        if self.quantile is None or other.quantile is None:
            return self.quantile is other.quantile
        return (self.value, self.sign) == (other.value, other.sign)

    def shares_account(self, other: "Limit") -> bool:
        return self.bound == other.bound and self.measures_like(other)

    def used(self, mean: float) -> float | None:
        """1 where the mean of the measures is at the bound, and more past it."""
        if self.bound <= 0 or mean < 0:
            return None
        return mean / self.bound if self.side > 0 else self.bound / mean if mean else None


class MetricValue(NamedTuple):
    after: float
    before: float | None
    """The one that it corrects."""
    weight: float
    """How many times it counts."""
    default: float | None


class Usage(NamedTuple):
    """A decision, at an entry of the log that settles it or changes its values."""

    choice: Choice
    limits: Mapping[str, Limit | None]
    """For each metric, as when it was made."""
    values: Mapping[str, MetricValue]
    serial: int
    """0 for one that was imported."""
    made_at: int
    counts: tuple[int, int] | None
    """Of its arm's calls, and of all backups, by then. A gap shows calls that nobody reported."""
    request: int | None
    """Shared by a first choice and its backups."""
    is_backup: bool
    policy_version: int | None

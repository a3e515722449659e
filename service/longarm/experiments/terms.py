"""The settings that a decision keeps from when it was made, so the log alone allows a replay."""

from collections.abc import Mapping
from typing import Self

from msgspec import Struct

from longarm.common.instants import SECOND
from longarm.experiments.settings import ExperimentSettings
from longarm.learners.limits import Limit


class MetricTerms(Struct, array_like=True, frozen=True, omit_defaults=True):
    default: float | None
    limit: float | None
    quantile: float | None = None
    worse: int = 1
    """1 if higher values are worse, and -1 if lower values are."""

    def as_limit(self) -> Limit | None:
        return None if self.limit is None else Limit(self.limit, self.worse, self.quantile)


class DecisionTerms(Struct, frozen=True):
    window: int
    """The length of the window, in microseconds."""
    default: float | None
    sums: bool
    metrics: Mapping[str, MetricTerms]
    lag: int

    @classmethod
    def of(cls, settings: ExperimentSettings) -> Self:
        feedback, metrics = settings.feedback, settings.metrics.items()
        return cls(
            round(feedback.window_seconds * SECOND),
            feedback.default,
            feedback.combine == "sum",
            {
                name: MetricTerms(one.default, one.limit, one.quantile, -one.sign)
                for name, one in metrics
            },
            round(feedback.lag_seconds * SECOND),
        )

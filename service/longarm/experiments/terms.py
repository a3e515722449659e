"""The settings that a decision keeps from when it was made, so the log is enough for a replay."""

from collections.abc import Mapping
from typing import Self

from msgspec import Struct

from longarm.common.instants import SECOND
from longarm.experiments.settings import ExperimentSettings


class MetricTerms(Struct, array_like=True, frozen=True):
    default: float | None
    limit: float | None


class Terms(Struct, frozen=True):
    window: int
    """In microseconds."""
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
            {name: MetricTerms(one.default, one.limit) for name, one in metrics},
            round(feedback.lag_seconds * SECOND),
        )

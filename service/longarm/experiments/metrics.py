"""Metrics: the named outcomes that an experiment follows beside its objective."""

from typing import Annotated, Literal

from pydantic import Field

from longarm.common.values import Bounds, Name, Number, Strict
from longarm.experiments.traits import Traits

MAX_METRICS = 20


class Metric(Strict):
    better: Literal["higher", "lower"] = "higher"
    default: Number | None = None
    """The metric's value for a decision that finishes without a report of it."""
    limit: Number | None = None
    """The learner keeps the metric's mean per request on the `better` side of this."""
    quantile: Annotated[float | None, Field(gt=0, lt=1), Traits("On the quantile")] = None
    """With `limit`: this quantile, such as 0.95, is kept within the limit, in place of the mean."""
    bounds: Annotated[Bounds | None, Traits("Allowed values")] = None
    """`[low, high]`: a value or a sum outside these is refused. A `client` key needs them."""

    @property
    def sign(self) -> int:
        """1 or -1, so that a value times the sign is better when it is higher."""
        return 1 if self.better == "higher" else -1


Metrics = Annotated[dict[Name, Metric], Field(max_length=MAX_METRICS)]

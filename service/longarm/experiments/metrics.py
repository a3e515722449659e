"""Metrics: the named outcomes that an experiment follows beside its objective."""

from typing import Annotated, Literal

from pydantic import Field

from longarm.common.values import Bounds, Name, Number, Strict

MAX_METRICS = 20


class Metric(Strict):
    better: Literal["higher", "lower"] = "higher"
    default: Number | None = None
    """Its value for a decision that finishes without a report of it."""
    limit: Number | None = None
    """The learner keeps its mean per request on the `better` side of this."""
    quantile: Annotated[float, Field(gt=0, lt=1)] | None = None
    """With `limit`: this quantile, such as 0.95, is kept within it, in place of the mean."""
    bounds: Bounds | None = None
    """`[low, high]`: a value or a sum outside it is refused. A `client` key needs them."""

    @property
    def sign(self) -> int:
        """Times this, a higher value is better."""
        return 1 if self.better == "higher" else -1


Metrics = Annotated[dict[Name, Metric], Field(max_length=MAX_METRICS)]

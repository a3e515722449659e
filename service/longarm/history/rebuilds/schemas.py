from typing import Annotated, Self

from pydantic import Field, model_validator

from longarm.common.values import MAX_BATCH, Name, Strict, Time
from longarm.experiments.patch import Forget


class RebuildRequest(Strict):
    forget: Forget = False


class VoidRequest(RebuildRequest):
    """The decisions made from `start` up to, but not including, `end`, or else `decision_ids`."""

    start: Time | None = None
    end: Time | None = None
    decision_ids: Annotated[list[Name], Field(min_length=1, max_length=MAX_BATCH)] | None = None

    @model_validator(mode="after")
    def _names_some_decisions(self) -> Self:
        if [self.start, self.end].count(None) != (2 if self.decision_ids else 0):
            raise ValueError("give both `start` and `end`, or else `decision_ids`")
        if self.start and self.end and self.start >= self.end:
            raise ValueError("`start` must be before `end`")
        return self

from typing import Self

from pydantic import model_validator

from longarm.common.values import Strict, Time
from longarm.experiments.patch import Forget


class RebuildRequest(Strict):
    forget: Forget = False


class VoidRequest(RebuildRequest):
    """The decisions made from `start` up to, but not including, `end`."""

    start: Time
    end: Time

    @model_validator(mode="after")
    def _runs_forwards(self) -> Self:
        if self.start >= self.end:
            raise ValueError("`start` must be before `end`")
        return self

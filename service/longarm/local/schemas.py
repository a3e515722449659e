"""What an SDK uploads."""

from dataclasses import dataclass
from typing import Annotated, Self

from pydantic import Field, model_validator

from longarm.common.values import MAX_ARMS, MAX_BATCH, Context, ExperimentName, Id, Name, Strict
from longarm.decisions.batches import Failed, Items
from longarm.decisions.schemas import FeedbackRequest, Receipt
from longarm.local.policy import Policy

Milliseconds = Annotated[int, Field(ge=0, le=10**14)]
"""On the sender's clock, which need not be right: only differences are read."""


class LocalDecision(Strict):
    decision_id: Name
    """The policy's `id_prefix`, and 22 to 64 random letters, digits, hyphens or underscores."""
    at: Milliseconds
    arm: Name
    probability: float = Field(gt=0)
    holdout: bool = False
    context: Context | None = None
    subject: Id | None = None
    arms: list[Name] | None = Field(default=None, min_length=1, max_length=MAX_ARMS)

    @model_validator(mode="after")
    def _arms_are_distinct(self) -> Self:
        if self.arms and len(set(self.arms)) < len(self.arms):
            raise ValueError("arms: one is listed more than once")
        return self


class LocalReport(FeedbackRequest):
    at: Milliseconds = Field(exclude=True)


class Dropped(Strict):
    id: Name
    """A random one. A count that is sent again under it counts once."""
    decisions: int = Field(ge=1, le=10**9)


class Upload(Strict):
    experiment: ExperimentName
    sent_at: Milliseconds
    policy: Policy | None = None
    """The one that made `decisions`, as it was published but for its `payloads`."""
    decisions: Items[LocalDecision] = []
    reports: Items[LocalReport] = []
    dropped: Dropped | None = None

    @model_validator(mode="after")
    def _is_one_batch(self) -> Self:
        if self.decisions and not self.policy:
            raise ValueError("policy: required with `decisions`")
        if len(self.decisions) + len(self.reports) > MAX_BATCH:
            raise ValueError(f"`decisions` and `reports` may have {MAX_BATCH:,} items between them")
        return self


@dataclass
class UploadResults:
    decisions: list[Receipt | Failed]
    reports: list[Receipt | Failed]

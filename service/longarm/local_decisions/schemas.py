"""What an SDK uploads."""

from typing import Annotated, NotRequired, Self

from pydantic import AfterValidator, Field, model_validator, with_config
from typing_extensions import TypedDict

from longarm.common.values import MAX_ARMS, MAX_BATCH, Context, ExperimentName, Id, Name, Strict
from longarm.decisions.batches import Items
from longarm.decisions.schemas import FeedbackFields, Flag, Receipt
from longarm.http.problems import Failed
from longarm.local_decisions.policy import SignedPolicy

Milliseconds = Annotated[int, Field(ge=0, le=10**14)]
"""A time on the sender's clock. That clock need not be right, since only differences are used."""


def _distinct(arms: list[str]) -> list[str]:
    if len(set(arms)) < len(arms):
        raise ValueError("one is listed more than once")
    return arms


_Arms = Annotated[list[Name], Field(min_length=1, max_length=MAX_ARMS), AfterValidator(_distinct)]


@with_config(Strict.model_config)
class LocalDecision(TypedDict):
    decision_id: Name
    """The policy's `id_prefix`, and 22 to 64 random letters, digits, hyphens or underscores."""
    at: Milliseconds
    arm: Name
    probability: Annotated[float, Field(gt=0)]
    holdout: NotRequired[Flag]
    context: NotRequired[Context | None]
    subject: NotRequired[Id | None]
    arms: NotRequired[_Arms | None]


@with_config(Strict.model_config)
class LocalFeedback(FeedbackFields):
    at: Milliseconds


class Dropped(Strict):
    id: Name
    """A random id for this notice. If the notice is sent again, it counts once."""
    decisions: int = Field(ge=1, le=10**9)


class Upload(Strict):
    experiment: ExperimentName
    sent_at: Milliseconds
    policy: SignedPolicy | None = None
    """The policy that made `decisions`, exactly as it was published but without `payloads`."""
    decisions: Items[LocalDecision] = []
    reports: Items[LocalFeedback] = []
    dropped: Dropped | None = None

    @model_validator(mode="after")
    def _is_one_batch(self) -> Self:
        if self.decisions and not self.policy:
            raise ValueError("policy: required with `decisions`")
        if len(self.decisions) + len(self.reports) > MAX_BATCH:
            raise ValueError(f"`decisions` and `reports` may have {MAX_BATCH:,} items between them")
        return self


class UploadResults(TypedDict):
    decisions: list[Receipt | Failed]
    reports: list[Receipt | Failed]

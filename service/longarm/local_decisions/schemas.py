"""What an SDK uploads."""

from typing import Annotated, NotRequired, Self

from pydantic import AfterValidator, Field, model_validator, with_config
from typing_extensions import TypedDict

from longarm.common.values import MAX_ARMS, MAX_BATCH, Context, ExperimentName, Id, Name, Strict
from longarm.decisions.batches import Items
from longarm.decisions.schemas import FeedbackFields, Flag, Receipt, distinct_arms
from longarm.http.problems import Failed
from longarm.local_decisions.policy import SignedPolicy

Milliseconds = Annotated[int, Field(ge=0, le=10**14)]
"""A time on the sender's clock. That clock need not be right, since only differences are used."""


_Arms = Annotated[
    list[Name], Field(min_length=1, max_length=MAX_ARMS), AfterValidator(distinct_arms)
]


@with_config(Strict.model_config)
class LocalDecision(TypedDict):
    """A decision that an SDK made from a policy."""

    decision_id: Name
    """The policy's `id_prefix`, and 22 to 64 random letters, digits, hyphens or underscores."""
    at: Milliseconds
    arm: Name
    probability: Annotated[float, Field(gt=0)]
    holdout: NotRequired[Flag]
    context: NotRequired[Context | None]
    subject: NotRequired[Id | None]
    arms: NotRequired[_Arms | None]
    """The candidates, if they were not all the policy's arms."""


@with_config(Strict.model_config)
class LocalFeedback(FeedbackFields):
    """Feedback that an SDK has queued."""

    at: Milliseconds


class Dropped(Strict):
    """A notice of decisions that an SDK had to drop before it could upload them."""

    id: Name
    """A random id for this notice. If the notice is sent again, it counts once."""
    decisions: int = Field(ge=1, le=10**9)


class Upload(Strict):
    """A batch of one experiment's local decisions and feedback."""

    experiment: ExperimentName
    sent_at: Milliseconds
    """When this attempt was sent, on the same clock as each item's `at`."""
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

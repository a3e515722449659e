"""What applications send to act and to report, and what they are answered.

These are typed dictionaries, which pydantic checks four times as fast as models.
"""

from datetime import datetime
from typing import Annotated, Any, Literal, NotRequired, Required

from pydantic import AfterValidator, Field, with_config
from typing_extensions import TypedDict

from longarm.common.values import Answer, Context, ExperimentName, Id, Name, Number, Strict, Time
from longarm.experiments.arms import OfferedArms
from longarm.experiments.privacy import Privacy
from longarm.experiments.settings import Objective

MAX_POSITIONS = 50

SampleRate = Annotated[float, Field(ge=1e-4, le=1)]
# A real default would add the key, and a step is skipped where no item has it.
Flag = Annotated[bool, Field(json_schema_extra={"default": False})]


def _distinct(names: list[str]) -> list[str]:
    if len(set(names)) < len(names):
        raise ValueError("an arm is listed more than once")
    return names


_Ranking = Annotated[
    list[Name], Field(min_length=1, max_length=2 * MAX_POSITIONS), AfterValidator(_distinct)
]


@with_config(Strict.model_config)
class ActRequest(TypedDict, total=False):
    experiment: Required[ExperimentName]
    context: Context | None
    """What is known about this request, as named JSON values."""
    arms: OfferedArms | None
    """The candidates, as names or as objects. Left out, they are the experiment's active arms."""
    request_id: Id | None
    """The same id gets the same decision, so a retry is safe."""
    subject: Id | None
    """Who the decision is for. They keep their arm for `sticky_seconds`, or else its window."""
    previous_subject: Id | None
    """The id that this subject had before a login. They keep that id's arm, group and totals."""
    deferred: Flag
    """If true, the decision counts, and can teach, only once `/activate` is called for it."""
    distribution: Flag
    """If true, answer with every candidate's probability, and not only the chosen one's."""
    count: Annotated[int, Field(ge=1, le=MAX_POSITIONS)] | None
    """Answer with a `ranking` of this many distinct arms, or of all if fewer are offered."""
    backups: Annotated[int, Field(ge=0, le=MAX_POSITIONS)] | None
    """Answer with this many further arms to try, the best first. One counts if it gets feedback."""
    baseline: Name | _Ranking | None
    """What the application would have chosen itself: a name, or a list for a ranking."""
    repeated: Flag
    """If true, answer with whether the decision had been made before this request."""


@with_config(Strict.model_config)
class DecisionReference(TypedDict, total=False):
    """Names a decision: by `decision_id`, or by `experiment` with `request_id` or `subject`."""

    decision_id: Name | None
    experiment: ExperimentName | None
    request_id: Id | None
    subject: Id | None
    """Stands for the open decision that the subject was served last."""


@with_config(Strict.model_config)
class FeedbackFields(DecisionReference, total=False):
    reward: Number | None
    loss: Number | None
    noised: int | None
    """What a private client sends in place of the outcome."""
    scale: Annotated[float, Field(ge=1e-15, le=1e15)] | None
    """The size of this outcome's noise, for `hvt-ucb`."""
    feedback_id: Id | None
    """It counts once for a decision, and once for a subject, so a report is safe to resend."""
    adjusts: Id | None
    """The `feedback_id` of an earlier report. This one is added to the same decision, and counts
    in the results even after its window."""
    metrics: Annotated[dict[Name, Number], Field(json_schema_extra={"default": {}})]
    """Values of the experiment's metrics, with or without the objective's."""
    sample_rate: SampleRate | None
    """The chance that these values had of being reported. Each counts 1 / this times."""


@with_config(Strict.model_config)
class FeedbackRequest(FeedbackFields, total=False):
    at: Time | None
    """When it happened. It is judged by then, and goes to the decision that the subject had."""


@with_config(Strict.model_config)
class WithdrawRequest(TypedDict):
    experiment: ExperimentName
    request_id: Id
    """That of an `/act` whose answer was never used."""


@with_config(Answer.model_config)
class ChosenArm(TypedDict):
    decision_id: str
    arm: str
    payload: Any
    probability: float
    """The chance with which this arm was drawn for this request, given its group, and in a
    ranking given the arms above it."""


@with_config(Answer.model_config)
class ActAnswer(ChosenArm):
    distribution: dict[str, float] | None
    """Every candidate's chance, where the request asked for it."""
    expires_at: datetime
    holdout: bool
    objective: Objective
    """A private client checks its outcome against this, since a noised report does not say."""
    privacy: Privacy | None
    """A private client checks this against its own settings."""
    ranking: list[ChosenArm] | None
    """With `count`, a decision for each position. The fields above repeat the first."""
    backups: list[ChosenArm] | None
    repeated: NotRequired[bool]
    """Only there if the request asked for it."""


@with_config(Answer.model_config)
class Receipt(TypedDict):
    status: Literal["accepted", "duplicate"]
    held: NotRequired[bool]
    """Only there if the subject has no open decision, and an SDK may yet upload one."""


ACCEPTED = Receipt(status="accepted")
DUPLICATE = Receipt(status="duplicate")
HELD = Receipt(status="accepted", held=True)

"""The bodies and the answers of `/act`, `/feedback`, `/activate` and `/withdraw`.

These are typed dictionaries, which pydantic validates four times as fast as models.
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
# A real default would add the key to each item, and a step is skipped only if no item has it.
Flag = Annotated[bool, Field(json_schema_extra={"default": False})]


def distinct_arms(names: list[str]) -> list[str]:
    if len(set(names)) < len(names):
        raise ValueError("an arm is listed more than once")
    return names


_Ranking = Annotated[
    list[Name], Field(min_length=1, max_length=2 * MAX_POSITIONS), AfterValidator(distinct_arms)
]


@with_config(Strict.model_config)
class ActRequest(TypedDict, total=False):
    """A request for a decision."""

    experiment: Required[ExperimentName]
    """The experiment's name."""
    context: Context | None
    """What is known about this request, as named JSON values."""
    arms: OfferedArms | None
    """The candidates, as names or as objects. Left out, they are the experiment's active arms."""
    request_id: Id | None
    """Your own id for this request. The same id gets the same decision, so a retry is safe."""
    subject: Id | None
    """Who the decision is for. They keep their arm for `sticky_seconds`, or else for its window."""
    previous_subject: Id | None
    """The id that this subject had before a login. They keep that id's arm, group and totals."""
    deferred: Flag
    """If true, the decision counts and is learned from only once `/activate` is called for it."""
    distribution: Flag
    """If true, the answer has every candidate's probability, and not only the chosen arm's."""
    count: Annotated[int, Field(ge=1, le=MAX_POSITIONS)] | None
    """Ask for a `ranking` of this many distinct arms, or of all the arms if fewer are offered."""
    backups: Annotated[int, Field(ge=0, le=MAX_POSITIONS)] | None
    """Ask for this many further arms to try, the best first. A backup counts if it gets
    feedback.
    """
    baseline: Name | _Ranking | None
    """What the application would have chosen itself: a name, or a list for a ranking."""
    repeated: Flag
    """If true, the answer says whether the decision had been made before this request."""


@with_config(Strict.model_config)
class DecisionReference(TypedDict, total=False):
    """Names a decision: by `decision_id`, or by `experiment` with `request_id` or `subject`."""

    decision_id: Name | None
    """The `decision_id` from the answer of `/act`."""
    experiment: ExperimentName | None
    request_id: Id | None
    """The `request_id` that was sent to `/act`."""
    subject: Id | None
    """Names the open decision that this subject was served last."""


@with_config(Strict.model_config)
class FeedbackFields(DecisionReference, total=False):
    reward: Number | None
    """The outcome, if the experiment's objective is `reward`: more is better."""
    loss: Number | None
    """The outcome, if the experiment's objective is `loss`: less is better."""
    noised: int | None
    """The randomised value that a private client sends in place of the outcome."""
    scale: Annotated[float, Field(ge=1e-15, le=1e15)] | None
    """The size of this outcome's noise, for the learner `hvt-ucb`."""
    feedback_id: Id | None
    """Your own id for this event. Each id counts once for a decision and once for a subject, so
    feedback is safe to send again.
    """
    adjusts: Id | None
    """The `feedback_id` of earlier feedback, as for a refund. These values are added to the same
    decision, and count in the results even after its window.
    """
    metrics: Annotated[dict[Name, Number], Field(json_schema_extra={"default": {}})]
    """Values of the experiment's metrics. They may come with or without a reward or a loss."""
    sample_rate: SampleRate | None
    """The probability that these values had of being reported. Each counts 1 /
    `sample_rate` times.
    """


@with_config(Strict.model_config)
class FeedbackRequest(FeedbackFields, total=False):
    """The outcome of a decision, which is named by `decision_id`, `request_id` or `subject`."""

    at: Time | None
    """When the event happened. This time decides whether the feedback is within the window, and
    which of a subject's decisions it goes to.
    """


@with_config(Strict.model_config)
class WithdrawRequest(TypedDict):
    """Takes back a decision that the caller never received."""

    experiment: ExperimentName
    request_id: Id
    """The `request_id` of an `/act` whose answer was never used."""


@with_config(Answer.model_config)
class ChosenArm(TypedDict):
    """One decision: an arm, and the id to send feedback to."""

    decision_id: str
    """The id to send to `/feedback` with the outcome."""
    arm: str
    """The chosen arm's name."""
    payload: Any
    """The chosen arm's payload, or null if it has none."""
    probability: float
    """The probability with which this arm was drawn for this request, given whether the request is
    in the holdout and, in a ranking, given the arms above it.
    """


@with_config(Answer.model_config)
class ActAnswer(ChosenArm):
    """The answer of `/act`."""

    distribution: dict[str, float] | None
    """Every candidate's probability, if the request asked for it."""
    expires_at: datetime
    """When the decision's feedback window ends."""
    holdout: bool
    """Whether the request is in the holdout, so that the learner did not choose its arm."""
    objective: Objective
    """A private client checks its outcome against this, since a noised value does not say which it
    is.
    """
    privacy: Privacy | None
    """The experiment's privacy settings, which a private client checks against its own."""
    ranking: list[ChosenArm] | None
    """With `count`, a decision for each position. The answer's own fields repeat the first."""
    backups: list[ChosenArm] | None
    """With `backups`, the further arms to try, the best first."""
    repeated: NotRequired[bool]
    """Whether the decision had been made before. It is present only if the request asked for it."""


@with_config(Answer.model_config)
class Receipt(TypedDict):
    """The answer to an item that was not refused."""

    status: Literal["accepted", "duplicate"]
    """`duplicate` means that the item had been received before, and nothing changed."""
    held: NotRequired[bool]
    """Present only if the subject has no open decision, and the feedback is kept in case an SDK
    uploads one.
    """


ACCEPTED = Receipt(status="accepted")
DUPLICATE = Receipt(status="duplicate")
HELD = Receipt(status="accepted", held=True)

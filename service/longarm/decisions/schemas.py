"""What applications send to act and to report, and what they are answered."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from hashlib import blake2b
from typing import Annotated, Any, Literal, Self

import msgspec
from pydantic import AfterValidator, Field, model_validator, with_config

from longarm.common.values import Answer, Context, ExperimentName, Id, Name, Number, Strict
from longarm.decisions.questions import ONE_ARM, Shape, Slot
from longarm.experiments.arms import OfferedArms
from longarm.experiments.privacy import Privacy
from longarm.experiments.settings import Objective

_canonical_json = msgspec.json.Encoder(order="sorted").encode

MAX_POSITIONS = 50


def _distinct(names: list[str]) -> list[str]:
    if len(set(names)) < len(names):
        raise ValueError("an arm is listed more than once")
    return names


_Ranking = Annotated[
    list[Name], Field(min_length=1, max_length=2 * MAX_POSITIONS), AfterValidator(_distinct)
]


class ActRequest(Strict):
    experiment: ExperimentName
    context: Context | None = None
    """What is known about this request, as named JSON values."""
    arms: OfferedArms | None = None
    """The candidates, as names or as objects. Left out, they are the experiment's active arms."""
    request_id: Id | None = None
    """The same id gets the same decision, so a retry is safe."""
    subject: Id | None = None
    """Who the decision is for. They keep their arm for `sticky_seconds`, or else its window."""
    previous_subject: Id | None = None
    """The id that this subject had before a login. They keep that id's arm, group and totals."""
    deferred: bool = False
    """The decision counts, and can teach, only once `/activate` is called for it."""
    distribution: bool = False
    """Answer with every candidate's probability, and not only the chosen one's."""
    count: int | None = Field(default=None, ge=1, le=MAX_POSITIONS)
    """Answer with a `ranking` of this many distinct arms, or of all if fewer are offered."""
    backups: int | None = Field(default=None, ge=0, le=MAX_POSITIONS)
    """Answer with this many further arms to try, the best first. One counts if it gets feedback."""
    baseline: Name | _Ranking | None = None
    """What the application would have chosen itself: a name, or a list for a ranking."""

    @model_validator(mode="after")
    def _previous_needs_subject(self) -> Self:
        if self.previous_subject is not None and self.subject is None:
            raise ValueError("subject: required with `previous_subject`")
        return self

    @property
    def size(self) -> int:
        """The most decisions that it can make."""
        return (self.count or 1) + (self.backups or 0)

    @property
    def subjects(self) -> Sequence[str]:
        """The subject's ids, the present one first."""
        return [*filter(None, (self.subject, self.previous_subject))] if self.subject else ()

    def shape(self, slots: Sequence[Slot] = ()) -> Shape:
        if not (self.count or self.backups or self.baseline or slots):
            return ONE_ARM
        baseline = [self.baseline] if isinstance(self.baseline, str) else self.baseline or ()
        return Shape(self.count or 1, self.backups or 0, baseline, slots)

    def digest(self, slots: Sequence[Slot] = ()) -> bytes:
        """Equal for equal requests, however their JSON was laid out."""
        body = self.model_dump(exclude_defaults=True)
        if slots:
            body["slots"] = slots
        # Personalizer's calls imply this baseline, and their stored digests are without it.
        if self.arms and self.baseline == self.arms[0].name:
            del body["baseline"]
        return blake2b(_canonical_json(body), digest_size=16).digest()


class DecisionReference(Strict):
    """Names a decision: by `decision_id`, or by `experiment` with `request_id` or `subject`."""

    decision_id: Name | None = None
    experiment: ExperimentName | None = None
    request_id: Id | None = None
    subject: Id | None = None
    """Stands for the subject's newest open decision."""

    @model_validator(mode="after")
    def _names_one_decision(self) -> Self:
        if (self.decision_id, self.request_id, self.subject).count(None) != 2:
            raise ValueError("give exactly one of `decision_id`, `request_id` and `subject`")
        if self.decision_id is None and self.experiment is None:
            raise ValueError("experiment: required with `request_id` or `subject`")
        return self


class FeedbackRequest(DecisionReference):
    reward: Number | None = None
    loss: Number | None = None
    noised: int | None = None
    """What a private client sends in place of the outcome."""
    scale: float | None = Field(default=None, ge=1e-15, le=1e15)
    """The size of this outcome's noise, for `hvt-ucb`."""
    feedback_id: Id | None = None
    """It counts once for a decision, and once for a subject, so a report is safe to resend."""
    adjusts: Id | None = None
    """The `feedback_id` of an earlier report. This one is added to the same decision, and counts
    in the results even after its window."""
    metrics: dict[Name, Number] = Field(default_factory=dict, json_schema_extra={"default": {}})
    """Values of the experiment's metrics, with or without the objective's."""


class WithdrawRequest(Strict):
    experiment: ExperimentName
    request_id: Id
    """That of an `/act` whose answer was never used."""


# These are made for every decision, and a dataclass is made and encoded many times faster.
@with_config(Answer.model_config)
@dataclass(slots=True)
class ChosenArm:
    decision_id: str
    arm: str
    payload: Any
    probability: float
    """The chance with which this arm was drawn for this request, given its group, and in a
    ranking given the arms above it."""


@dataclass(slots=True)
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


class Receipt(Answer):
    status: Literal["accepted", "duplicate"]
    held: bool = Field(default=False, exclude_if=lambda held: not held)
    """Only there if the subject has no open decision, and an SDK may yet upload one."""


ACCEPTED = Receipt(status="accepted")
DUPLICATE = Receipt(status="duplicate")
HELD = Receipt(status="accepted", held=True)

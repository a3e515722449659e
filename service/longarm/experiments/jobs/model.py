"""Work that reads a whole log: a rebuild, or an evaluation."""

from datetime import datetime
from typing import Any, ClassVar, Literal

from pydantic import Field

from longarm.common.values import Answer, Name, Strict
from longarm.experiments.changes.model import Author
from longarm.experiments.model import LearningSources, Span
from longarm.experiments.patch import ExperimentPatch, patched
from longarm.experiments.settings import ExperimentSettings
from longarm.learners.registry import ServedSettings
from longarm.verdict.evaluation.arms import Evaluation

JobStatus = Literal["queued", "running", "done", "failed"]

_MOST_SCORED = 6

REPLAYED = ("learner", "segments")
"""The settings that take effect only once the log has been read again with them."""


class Rebuild(Strict):
    """The plan of a rebuild: the one way to import history, void outcomes or change the learner.

    Its fields say what will be different afterwards. With none set, the learner is simply trained
    again.
    """

    kind: ClassVar[str | None] = None

    learner: ServedSettings | None = None
    void: Span | None = None
    void_serials: list[int] = []
    voided: int | None = None
    """How many decisions `void` and `void_serials` cover, for the job's answer."""
    import_id: int | None = None
    segments: list[str] | None = None
    readers: list[str] | None = None
    """If set, only these readers are rebuilt. The others keep what they read of deleted
    decisions.
    """
    summary: str
    by: Author | None = None
    """`summary` and `by` go into the record of changes."""

    def changes(self) -> dict[str, Any]:
        """The settings that the rebuild changes."""
        return {name: value for name in REPLAYED if (value := getattr(self, name)) is not None}

    def settings(self, current: ExperimentSettings) -> ExperimentSettings:
        return patched(current, ExperimentPatch(**self.changes()))

    def sources(self, current: LearningSources) -> LearningSources:
        return LearningSources(
            current.imports + (() if self.import_id is None else (self.import_id,)),
            current.voids + (() if self.void is None else (self.void,)),
            current.forgotten,
            current.voided.union(self.void_serials),
        )


class Evaluate(Strict):
    """The learners and rules to evaluate. Always playing one arm is evaluated for each
    arm anyway.
    """

    kind: ClassVar[str | None] = "evaluation"
    summary: ClassVar[str] = "Evaluated the log"

    learners: list[ServedSettings] = Field(default=[], max_length=_MOST_SCORED)
    choices: list[Name] = Field(default=[], max_length=_MOST_SCORED)
    """Keys of the context. Each holds the arm that a rule of your own would have played."""


JobPlan = Rebuild | Evaluate


class Job(Answer):
    """Background work on an experiment's whole log: a rebuild or an evaluation."""

    id: int
    summary: str
    status: JobStatus
    """The experiment serves from its old state until the job is `done`."""
    done: int = Field(description="Outcomes read so far.")
    total: int
    """How many outcomes there are to read."""
    error: str | None
    """Why the job failed, if it did."""
    created_at: datetime
    voided: int | None = None
    """For a void, how many decisions it takes out, not counting those that were void already."""
    evaluation: Evaluation | None = None
    """What an evaluation found, once it is done."""

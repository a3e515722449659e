"""A rebuild: the one way to import history, void outcomes or change the learner."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from longarm.common.values import Answer, Strict
from longarm.experiments.model import Sources, Span
from longarm.experiments.patch import ExperimentPatch, patched
from longarm.experiments.settings import ExperimentSettings
from longarm.learners.registry import ServedSettings

JobStatus = Literal["queued", "running", "done", "failed"]


class Rebuild(Strict):
    """What is to be different afterwards. With nothing set, the learner is only made anew."""

    learner: ServedSettings | None = None
    void: Span | None = None
    import_id: int | None = None
    summary: str
    """For the record of changes."""

    def settings(self, current: ExperimentSettings) -> ExperimentSettings:
        return patched(current, ExperimentPatch(learner=self.learner))

    def sources(self, current: Sources) -> Sources:
        return Sources(
            current.imports + (() if self.import_id is None else (self.import_id,)),
            current.voids + (() if self.void is None else (self.void,)),
            current.forgotten,
        )


class Job(Answer):
    id: int
    summary: str
    status: JobStatus
    """The experiment serves from its old state until the job is `done`."""
    done: int = Field(description="Outcomes learned so far.")
    total: int
    error: str | None
    created_at: datetime

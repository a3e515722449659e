from pydantic import Field

from longarm.common.values import Answer, Name, Strict
from longarm.experiments.jobs.model import Job
from longarm.experiments.patch import Forget


class ImportStart(Strict):
    digest: Name
    """Stands for the file, such as its SHA-256. The same one is never imported twice."""


class StartedImport(Answer):
    id: int
    job: Job | None = None
    """Set where this file was sent before and is still being learned: only wait for the job."""


class ImportEnd(Strict):
    rows: int = Field(ge=1, lt=2**53)
    """How many rows were sent. If fewer arrived, nothing is imported."""
    forget: Forget = False

from pydantic import Field

from longarm.common.values import Answer, Name, Strict
from longarm.experiments.jobs.model import Job
from longarm.experiments.patch import Forget


class ImportStart(Strict):
    digest: Name
    """Identifies the file, as its SHA-256 would. A file with the same digest is never imported
    twice.
    """


class StartedImport(Answer):
    id: int
    """The id to send the import's rows to."""
    job: Job | None = None
    """Set if this file was sent before and is still being learned. Then just wait for the job."""


class ImportEnd(Strict):
    rows: int = Field(ge=1, lt=2**53)
    """How many rows were sent. If fewer arrived, nothing is imported."""
    forget: Forget = False

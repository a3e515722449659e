"""What a kind of job must provide."""

from typing import Protocol

from longarm.runtime.engine import Engine


class JobWork(Protocol):
    total: int

    @property
    def done(self) -> int: ...

    def work_until(self, engine: Engine, deadline: float) -> bool:
        """Work in a thread until a `time.monotonic` deadline. Returns whether `finish` may be
        tried.
        """

    async def finish(self, engine: Engine) -> bool:
        """Try to complete the job. Returns False if it needs more work first."""

    def dump(self) -> bytes:
        """The job's progress, from which any process can continue it."""

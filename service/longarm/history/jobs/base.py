"""What a kind of job must provide."""

from typing import Protocol

from longarm.runtime.engine import Engine


class JobWork(Protocol):
    total: int

    @property
    def done(self) -> int: ...

    def work_until(self, engine: Engine, deadline: float) -> bool:
        """It runs in a thread, by `time.monotonic`. True once it is ready to finish."""

    async def finish(self, engine: Engine) -> bool:
        """False where it needs more work first."""

    def dump(self) -> bytes:
        """How far it has come, for whoever goes on with it."""

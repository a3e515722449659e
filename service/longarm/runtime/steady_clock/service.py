"""Each process counts the time that passes, and shares its count through the database."""

import asyncio
import time

from longarm.common.instants import SECOND, Instant
from longarm.runtime.clock import clock
from longarm.runtime.engine import Engine
from longarm.runtime.steady_clock import repository
from longarm.runtime.steady_clock.model import ClockReading
from longarm.runtime.tasks import unchecked
from longarm.runtime.unit_of_work import UnitOfWork

_SHARED_EVERY_SECONDS = 5


class SteadyClock:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._shared: tuple[Instant, float] | None = None
        """The stored time when this process last shared its count, and `time.monotonic` at that
        moment.
        """
        self._sharing = asyncio.Lock()

    async def now(self) -> Instant:
        async with self._sharing:
            if not self._shared or time.monotonic() - self._shared[1] > _SHARED_EVERY_SECONDS:
                self._shared = await self._engine.write(unchecked(None, self._share))
        return min(self._counted(), clock())

    def _counted(self) -> Instant:
        if not self._shared:
            return 0
        stored, then = self._shared
        return stored + round((time.monotonic() - then) * SECOND)

    def _share(self, work: UnitOfWork) -> tuple[Instant, float]:
        stored = repository.lock(work.transaction, first=ClockReading(work.now, 0, work.now))
        repository.save(work.transaction, reading := stored.advanced(self._counted(), clock()))
        return reading.time, time.monotonic()

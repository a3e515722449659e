"""The work that every process does in the background for as long as it serves."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager
from typing import NamedTuple

from longarm.common.errors import RefusalError
from longarm.runtime.failures import log_failure


class Loop(NamedTuple):
    step: Callable[[], Awaitable[bool]]
    """Returns whether there is more to do. When it is done or fails, it runs again after a rest."""
    rest_seconds: float


@asynccontextmanager
async def running_in_background(loops: Iterable[Loop]) -> AsyncIterator[None]:
    running = [asyncio.create_task(_repeat(*loop)) for loop in loops]
    try:
        yield
    finally:
        for loop in running:
            loop.cancel()
        await asyncio.wait(running)


async def _repeat(step: Callable[[], Awaitable[bool]], rest_seconds: float) -> None:
    while True:
        try:
            while await step():
                pass
        except RefusalError:
            pass
        except Exception as error:
            log_failure(error)
        await asyncio.sleep(rest_seconds)

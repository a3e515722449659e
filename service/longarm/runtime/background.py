"""The work that every process does in the background for as long as it serves."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial

from longarm.common.errors import RefusalError
from longarm.decisions.settling import settle_due
from longarm.history.deletion.service import apply_retention, sweep_garbage
from longarm.history.rebuilds.runner import run_next_job
from longarm.runtime.committer import log_failure
from longarm.runtime.engine import Engine
from longarm.runtime.threads import Threads


@asynccontextmanager
async def running_in_background(engine: Engine) -> AsyncIterator[None]:
    job_thread = Threads("longarm-jobs", 1)
    loops = [
        asyncio.create_task(_repeat(partial(settle_due, engine), 0.25)),
        asyncio.create_task(_repeat(partial(run_next_job, engine, job_thread), 0.25)),
        asyncio.create_task(_repeat(partial(apply_retention, engine), 2)),
        asyncio.create_task(_repeat(partial(sweep_garbage, engine), 2)),
    ]
    try:
        yield
    finally:
        for loop in loops:
            loop.cancel()
        await asyncio.wait(loops)
        job_thread.close()


async def _repeat(step: Callable[[], Awaitable[bool]], rest_seconds: float) -> None:
    """A step says whether it has more to do. Whatever stops it, it is tried again later."""
    while True:
        try:
            while await step():
                pass
        except RefusalError:
            pass
        except Exception as error:
            log_failure(error)
        await asyncio.sleep(rest_seconds)

"""Reads the progress of jobs."""

import asyncio
import time
from functools import partial

from longarm.common.errors import InvalidRequestError, NotFoundError
from longarm.database.transaction import Transaction
from longarm.experiments import service as experiments
from longarm.experiments.jobs import repository
from longarm.experiments.jobs.model import Job, JobPlan
from longarm.experiments.model import Experiment
from longarm.keys.model import Caller
from longarm.runtime.engine import Engine

_BRIEF_SECONDS = 2.0


async def get(engine: Engine, caller: Caller, name: str, job_id: int) -> Job:
    def query(transaction: Transaction) -> Job | None:
        return repository.get(transaction, experiments.load(transaction, caller, name).log, job_id)

    if job := await engine.read(query):
        return job
    raise NotFoundError(f"{name!r} has no job {job_id}; a reset removes its jobs")


async def latest(engine: Engine, experiment: Experiment, plan: type[JobPlan]) -> Job | None:
    found = await engine.read(partial(repository.newest, log=experiment.log, plan=plan, limit=1))
    return found[0] if found else None


async def wait_briefly(engine: Engine, caller: Caller, name: str, job: Job) -> Job:
    """Wait for up to two seconds, which a short log needs. A failure by then is raised as a
    refusal.
    """
    deadline = time.monotonic() + _BRIEF_SECONDS
    while job.status in ("queued", "running") and time.monotonic() < deadline:
        await asyncio.sleep(0.05)
        job = await get(engine, caller, name, job.id)
    if job.error is not None:
        raise InvalidRequestError(job.error)
    return job

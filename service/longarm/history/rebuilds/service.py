"""Asking for a rebuild, and asking how it is going."""

import asyncio
import time
from typing import Self

from pydantic import model_validator

from longarm.common.errors import InvalidRequestError, NotFoundError
from longarm.common.instants import from_datetime, to_datetime
from longarm.common.values import Strict, Time
from longarm.decisions.learning import Span
from longarm.experiments.jobs import repository as jobs
from longarm.experiments.jobs.model import Job, Rebuild
from longarm.experiments.model import Experiment
from longarm.keys.model import Caller
from longarm.runtime.engine import Engine
from longarm.runtime.unit_of_work import UnitOfWork

_BRIEF_SECONDS = 2.0


class VoidRequest(Strict):
    """The decisions made from `start` up to, but not including, `end`."""

    start: Time
    end: Time

    @model_validator(mode="after")
    def _runs_forwards(self) -> Self:
        if self.start >= self.end:
            raise ValueError("`start` must be before `end`")
        return self


def enqueue(work: UnitOfWork, experiment: Experiment, rebuild: Rebuild) -> Job:
    job_id = jobs.add(work.transaction, experiment.log, rebuild, work.now)
    job = jobs.get(work.transaction, experiment.log.experiment_id, job_id)
    assert job is not None
    return job


async def rebuild(engine: Engine, name: str) -> Job:
    plan = Rebuild(summary="Rebuilt the learner from the log")
    return await engine.write(name, lambda work: enqueue(work, work.experiment(name), plan))


async def void(engine: Engine, name: str, request: VoidRequest) -> Job:
    def apply(work: UnitOfWork) -> Job:
        experiment = work.experiment(name)
        # A span that reached into the future would go on voiding good outcomes, unnoticed.
        end = min(from_datetime(request.end), max(work.now, experiment.traffic.last_made_at + 1))
        span = Span(from_datetime(request.start), end)
        if span.start >= span.end:
            raise InvalidRequestError("start: it is in the future")
        times = (f"{to_datetime(instant):%Y-%m-%d %H:%M:%S}" for instant in span)
        summary = f"Voided the decisions made from {' to '.join(times)} UTC"
        return enqueue(work, experiment, Rebuild(void=span, summary=summary))

    return await engine.write(name, apply)


async def get_job(engine: Engine, caller: Caller, name: str, job_id: int) -> Job:
    experiment_id = (await engine.snapshot(caller, name)).log.experiment_id
    if job := await engine.read(lambda transaction: jobs.get(transaction, experiment_id, job_id)):
        return job
    raise NotFoundError(f"{name!r} has no job {job_id}; a reset removes its jobs")


async def wait_briefly(engine: Engine, caller: Caller, name: str, job: Job) -> Job:
    """Wait for as long as a short log takes. A job that fails in that time is a refusal."""
    deadline = time.monotonic() + _BRIEF_SECONDS
    while job.status in ("queued", "running") and time.monotonic() < deadline:
        await asyncio.sleep(0.05)
        job = await get_job(engine, caller, name, job.id)
    if job.error is not None:
        raise InvalidRequestError(job.error)
    return job

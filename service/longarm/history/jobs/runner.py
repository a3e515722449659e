"""Runs jobs in turns, so that no job keeps another waiting, and another process can take over."""

import time
from functools import partial

from longarm.common.errors import FailureError, InvalidRequestError, RefusalError, UnavailableError
from longarm.database.transaction import Transaction
from longarm.experiments import repository as experiments
from longarm.experiments.jobs import repository as jobs
from longarm.experiments.jobs.model import Rebuild
from longarm.experiments.jobs.repository import LEASE, Attempt
from longarm.history.evaluations.work import EvaluationWork
from longarm.history.imports import repository as imports
from longarm.history.jobs.base import JobWork
from longarm.history.rebuilds.work import RebuildWork
from longarm.runtime.clock import clock
from longarm.runtime.engine import Engine
from longarm.runtime.failures import log_failure
from longarm.runtime.tasks import unchecked
from longarm.runtime.threads import Threads
from longarm.runtime.unit_of_work import UnitOfWork

_PROGRESS_SECONDS = 0.5
_MOST_STALLS = 8


async def run_next_job(engine: Engine, thread: Threads) -> bool:
    """Work on a job until it is done or another job's turn has come. False if none was waiting."""
    if (last := await _waiting(engine)) is None:
        return False
    take_over = unchecked(None, lambda work: jobs.take_over(work.transaction, last, work.now))
    if (attempt := await engine.write(take_over)) is None:
        return True
    try:
        if attempt.stalls > _MOST_STALLS:
            raise InvalidRequestError(
                f"it got no further in {_MOST_STALLS} attempts: each time, its process stopped or "
                "the database did not answer; see the server's log"
            )
        await _work_on(engine, thread, attempt)
    except UnavailableError:
        raise  # the lease runs out, and the job goes on from where it was last saved
    except RefusalError as refusal:
        await engine.write(unchecked(None, partial(_fail, attempt, str(refusal))))
    except Exception as error:
        log_failure(error)
        await engine.write(unchecked(None, partial(_fail, attempt, str(FailureError()))))
    return True


async def _waiting(engine: Engine) -> Attempt | None:
    return await engine.read(lambda transaction: jobs.waiting(transaction, clock()), is_quick=True)


async def _work_on(engine: Engine, thread: Threads, attempt: Attempt) -> None:
    if (job := await engine.read(partial(_start, attempt))) is None:
        return

    def save(dumped: bytes, lease: int, work: UnitOfWork) -> bool:
        progress = {"done": job.done, "total": max(job.total, job.done), "replay": dumped}
        until = work.now + lease
        return jobs.change(work.transaction, attempt, leased_until=until, stalls=0, **progress)

    while True:
        turn = partial(job.work_until, engine, time.monotonic() + _PROGRESS_SECONDS)
        if await thread.run(turn) and await job.finish(engine):
            return
        dumped, gives_way = await thread.run(job.dump), bool(await _waiting(engine))
        is_ours = await engine.write(
            unchecked(None, partial(save, dumped, LEASE * (not gives_way)))
        )
        if gives_way or not is_ours:
            return


def _start(attempt: Attempt, transaction: Transaction) -> JobWork | None:
    """Set up the job's work. Returns None if a reset has removed the job."""
    found = experiments.by_ids(transaction, [attempt.log.experiment_id])
    if not found or found[0].log != attempt.log:
        return None
    plan, saved = attempt.plan, jobs.saved_replay(transaction, attempt)
    if isinstance(plan, Rebuild):
        return RebuildWork(transaction, attempt, plan, found[0], saved)
    return EvaluationWork(attempt, plan, found[0], saved)


def _fail(attempt: Attempt, reason: str, work: UnitOfWork) -> None:
    failed = jobs.change(work.transaction, attempt, status="failed", error=reason, replay=None)
    if failed and isinstance(attempt.plan, Rebuild) and attempt.plan.import_id is not None:
        imports.give_up(work.transaction, attempt.log, attempt.plan.import_id)

"""Runs rebuild jobs: in chunks beside the live state, which it then swaps in one transaction."""

import time
from copy import deepcopy
from functools import partial

from longarm.common.errors import FailureError, RefusalError, UnavailableError
from longarm.common.instants import SECOND
from longarm.database.transaction import Transaction
from longarm.experiments import repository as experiments
from longarm.experiments.jobs import repository as jobs
from longarm.experiments.jobs.repository import Attempt
from longarm.history.imports import repository as imports
from longarm.history.rebuilds.replay import Replay
from longarm.runtime.committer import log_failure
from longarm.runtime.engine import Engine
from longarm.runtime.threads import Threads
from longarm.runtime.unit_of_work import UnitOfWork, clock

_LEASE = 8 * SECOND
_PROGRESS_SECONDS = 0.5


class _SupersededError(Exception):
    """The job was removed by a reset, or taken over by another process."""


async def run_next_job(engine: Engine, thread: Threads) -> bool:
    """False where no job was waiting."""
    last = await engine.read(lambda transaction: jobs.waiting(transaction, clock()))
    if last is None:
        return False
    attempt = await engine.write(
        None, lambda work: jobs.take_over(work.transaction, last, work.now + _LEASE)
    )
    if attempt is None:
        return True
    try:
        replay = await _catch_up(engine, thread, attempt)
        await engine.write(attempt.log.experiment_id, partial(_swap, attempt, replay))
    except _SupersededError:
        pass
    except UnavailableError:
        raise  # the lease runs out, and the job starts again
    except RefusalError as refusal:
        await engine.write(None, partial(_fail, attempt, str(refusal)))
    except Exception as error:
        log_failure(error)
        await engine.write(None, partial(_fail, attempt, str(FailureError())))
    return True


async def _catch_up(engine: Engine, thread: Threads, attempt: Attempt) -> Replay:
    replay, total = await engine.read(partial(_start, attempt))

    def work_a_while() -> bool:
        until = time.monotonic() + _PROGRESS_SECONDS
        while more := engine.database.run(replay.step):
            if time.monotonic() > until:
                break
        return more

    def renew(work: UnitOfWork) -> bool:
        progress = {"done": replay.done, "total": max(total, replay.done)}
        return jobs.change(work.transaction, attempt, leased_until=work.now + _LEASE, **progress)

    while await thread.run(work_a_while):
        if not await engine.write(None, renew):
            raise _SupersededError
    return replay


def _start(attempt: Attempt, transaction: Transaction) -> tuple[Replay, int]:
    found = experiments.by_ids(transaction, [attempt.log.experiment_id])
    if not found or found[0].log != attempt.log:
        raise _SupersededError
    replay = Replay(found[0], attempt.rebuild)
    imported = imports.total_rows(transaction, replay.learning.sources.imports)
    return replay, imported + found[0].traffic.settled


def _swap(attempt: Attempt, replay: Replay, work: UnitOfWork) -> None:
    experiment = work.find(attempt.log.experiment_id)
    if experiment is None or not jobs.change(work.transaction, attempt, status="running"):
        return
    settings = attempt.rebuild.settings(experiment.settings)
    # After a rollback this runs again, and by then `replay` may hold outcomes that never were.
    finished = deepcopy(replay)
    while finished.step(work.transaction):
        pass
    finished.learning.policy.choices = experiment.learning.policy.choices
    summaries, forgotten_before = [attempt.rebuild.summary], experiment.forgotten
    experiment.learning = finished.learning
    if forgotten := experiment.forgotten - forgotten_before:
        summaries.append(f"Forgot {forgotten:,} outcomes that retention had deleted from the log")
    work.configure(experiment, settings, summaries)
    jobs.change(work.transaction, attempt, status="done", done=finished.done, total=finished.done)


def _fail(attempt: Attempt, reason: str, work: UnitOfWork) -> None:
    failed = jobs.change(work.transaction, attempt, status="failed", error=reason)
    if failed and attempt.rebuild.import_id is not None:
        imports.give_up(work.transaction, attempt.rebuild.import_id)

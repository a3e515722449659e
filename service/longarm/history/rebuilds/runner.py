"""Runs rebuild jobs: in chunks beside the live state, which it then swaps in one transaction."""

import time
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from msgspec import structs

from longarm.common.errors import FailureError, RefusalError, UnavailableError
from longarm.database.transaction import Transaction
from longarm.decisions.readers import store as readers
from longarm.experiments import repository as experiments
from longarm.experiments.jobs import repository as jobs
from longarm.experiments.jobs.repository import LEASE, Attempt
from longarm.experiments.model import Experiment
from longarm.experiments.settings import ExperimentSettings
from longarm.experiments.store import Experiments, configure
from longarm.history.imports import repository as imports
from longarm.history.rebuilds.replay import Replay
from longarm.reports.snapshot import READERS
from longarm.runtime.clock import clock
from longarm.runtime.engine import Engine
from longarm.runtime.failures import log_failure
from longarm.runtime.tasks import Call, unchecked
from longarm.runtime.threads import Threads
from longarm.runtime.unit_of_work import UnitOfWork, View

_PROGRESS_SECONDS = 0.5


class _SupersededError(Exception):
    """The job was removed by a reset, or taken over by another process."""


class _Swap(NamedTuple):
    experiment: Experiment
    settings: ExperimentSettings
    replay: Replay


async def run_next_job(engine: Engine, thread: Threads) -> bool:
    """False where no job was waiting."""
    last = await engine.read(lambda transaction: jobs.waiting(transaction, clock()))
    if last is None:
        return False
    take_over = unchecked(None, lambda work: jobs.take_over(work.transaction, last, work.now))
    if (attempt := await engine.write(take_over)) is None:
        return True
    try:
        finish = partial(_finish, attempt, await _catch_up(engine, thread, attempt))
        await engine.write(Call(attempt.log.experiment_id, finish, partial(_swap, attempt)))
    except _SupersededError:
        pass
    except UnavailableError:
        raise  # the lease runs out, and the job goes on from where it was last saved
    except RefusalError as refusal:
        await engine.write(unchecked(None, partial(_fail, attempt, str(refusal))))
    except Exception as error:
        log_failure(error)
        await engine.write(unchecked(None, partial(_fail, attempt, str(FailureError()))))
    return True


async def _catch_up(engine: Engine, thread: Threads, attempt: Attempt) -> Replay:
    replay, total = await engine.read(partial(_start, attempt))

    def step(transaction: Transaction) -> bool:
        transaction.begin_reading()
        return replay.step(transaction)

    def work_a_while() -> bytes | None:
        until = time.monotonic() + _PROGRESS_SECONDS
        while engine.database.run(step):
            if time.monotonic() > until:
                return replay.dump()
        return None

    def save(dumped: bytes, work: UnitOfWork) -> bool:
        progress = {"done": replay.done, "total": max(total, replay.done), "replay": dumped}
        return jobs.change(work.transaction, attempt, leased_until=work.now + LEASE, **progress)

    while dumped := await thread.run(work_a_while):
        if not await engine.write(unchecked(None, partial(save, dumped))):
            raise _SupersededError
    return replay


def _start(attempt: Attempt, transaction: Transaction) -> tuple[Replay, int]:
    found = experiments.by_ids(transaction, [attempt.log.experiment_id])
    if not found or found[0].log != attempt.log:
        raise _SupersededError
    [live], rebuild = found, attempt.rebuild
    settings, sources = rebuild.settings(live.settings), rebuild.sources(live.sources)
    kinds = [kind for kind in READERS if rebuild.readers is None or kind.name in rebuild.readers]
    replay = Replay(replace(live, settings=settings, sources=sources), kinds)
    if saved := jobs.saved_replay(transaction, attempt):
        replay.resume(saved)
    return replay, imports.total_rows(transaction, live.log, sources.imports) + live.traffic.settled


def _finish(attempt: Attempt, replay: Replay, view: View) -> _Swap | None:
    if (experiment := view[Experiments].of_log(attempt.log)) is None:
        return None
    settings = attempt.rebuild.settings(experiment.settings)
    # After a rollback this runs again, and by then `replay` may hold outcomes that never were.
    finished = deepcopy(replay)
    while finished.step(view.transaction):
        pass
    return _Swap(experiment, settings, finished)


def _swap(attempt: Attempt, work: UnitOfWork, swap: _Swap | None) -> None:
    if swap is None:
        return
    experiment, settings, replay = swap
    ending = {"status": "done", "done": replay.done, "total": replay.done, "replay": None}
    if not jobs.change(work.transaction, attempt, **ending):
        return
    rebuild = attempt.rebuild
    # Filling in a reader for an old experiment is nothing that its owner did.
    summaries = [rebuild.summary] if rebuild.readers is None or rebuild.changes() else []
    if rebuild.readers is None:
        forgotten = experiment.traffic.settled - replay.settled
        if more := forgotten - experiment.sources.forgotten:
            summaries.append(f"Forgot {more:,} outcomes that retention had deleted from the log")
        sources = rebuild.sources(experiment.sources)
        experiment.sources = structs.replace(sources, forgotten=forgotten)
    readers.replace(work, experiment, replay.readers)
    configure(work, experiment, settings, summaries)


def _fail(attempt: Attempt, reason: str, work: UnitOfWork) -> None:
    failed = jobs.change(work.transaction, attempt, status="failed", error=reason, replay=None)
    if failed and attempt.rebuild.import_id is not None:
        imports.give_up(work.transaction, attempt.log, attempt.rebuild.import_id)

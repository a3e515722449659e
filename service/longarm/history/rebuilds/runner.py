"""Runs rebuild jobs: in turns, beside the live state, which one transaction then swaps."""

import time
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from msgspec import structs

from longarm.common.errors import (
    DatabaseUnavailableError,
    FailureError,
    InvalidRequestError,
    RefusalError,
    UnavailableError,
)
from longarm.database.transaction import Transaction
from longarm.decisions.readers import store as readers
from longarm.experiments import repository as experiments
from longarm.experiments.changes.model import Edit
from longarm.experiments.differences import differences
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
_MOST_STALLS = 8
_FEW_ENTRIES = 32


class _SupersededError(Exception):
    """The job was removed by a reset, or taken over by another process."""


class _Swap(NamedTuple):
    experiment: Experiment
    settings: ExperimentSettings
    replay: Replay


async def run_next_job(engine: Engine, thread: Threads) -> bool:
    """Work on a job until it is done, or another's turn has come. False where none was waiting."""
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


async def _waiting(engine: Engine) -> Attempt | None:
    return await engine.read(lambda transaction: jobs.waiting(transaction, clock()), is_quick=True)


async def _work_on(engine: Engine, thread: Threads, attempt: Attempt) -> None:
    replay, total = await engine.read(partial(_start, attempt))

    def save(dumped: bytes, lease: int, work: UnitOfWork) -> bool:
        progress = {"done": replay.done, "total": max(total, replay.done), "replay": dumped}
        until = work.now + lease
        return jobs.change(work.transaction, attempt, leased_until=until, stalls=0, **progress)

    while True:
        if await thread.run(partial(_work_a_while, engine, replay)):
            finish = Call(
                attempt.log.experiment_id, _Finish(attempt, replay), partial(_swap, attempt)
            )
            if await engine.write(finish):
                return
        dumped, gives_way = await thread.run(replay.dump), bool(await _waiting(engine))
        is_ours = await engine.write(
            unchecked(None, partial(save, dumped, LEASE * (not gives_way)))
        )
        if gives_way or not is_ours:
            return


def _work_a_while(engine: Engine, replay: Replay) -> bool:
    """True once it is about as far as the live readers."""

    def fetch(transaction: Transaction) -> None:
        transaction.begin_reading()
        replay.fetch(transaction)

    few = replay.readers[0].traffic.rows_at_once(_FEW_ENTRIES, room=1_000_000)
    until, is_near = time.monotonic() + _PROGRESS_SECONDS, False
    while time.monotonic() < until:
        if not replay.fetched:
            if is_near:
                return True
            engine.database.run(fetch)
            is_near = replay.is_past_imports and len(replay.fetched) < few
        replay.feed()
    return False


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


@dataclass
class _Finish:
    """Reads the last entries under the experiment's lock. None where a turn was not enough."""

    attempt: Attempt
    replay: Replay
    has_run: bool = False

    def __call__(self, view: View) -> _Swap | None:
        # After a rollback this runs again, and by then `replay` may hold outcomes that never were.
        if self.has_run:
            raise DatabaseUnavailableError("its last transaction was rolled back")
        self.has_run, replay = True, self.replay
        if (experiment := view[Experiments].of_log(self.attempt.log)) is None:
            return None
        settings = self.attempt.rebuild.settings(experiment.settings)
        replay.fetch(view.transaction)
        replay.feed()
        if not replay.fetched:
            replay.fetch(view.transaction)
        return None if replay.fetched else _Swap(experiment, settings, replay)


def _swap(attempt: Attempt, work: UnitOfWork, swap: _Swap | None) -> bool:
    """Whether this attempt is over."""
    if swap is None:
        return False
    experiment, settings, replay = swap
    ending = {"status": "done", "done": replay.done, "total": replay.done, "replay": None}
    if not jobs.change(work.transaction, attempt, **ending):
        return True
    rebuild = attempt.rebuild
    # Filling in a reader for an old experiment is nothing that its owner did.
    edits = [Edit(rebuild.summary)] if rebuild.readers is None or rebuild.changes() else []
    edits = differences(experiment.settings, settings) or edits
    if rebuild.readers is None:
        forgotten = experiment.traffic.settled - replay.settled
        if more := forgotten - experiment.sources.forgotten:
            edits.append(Edit(f"Forgot {more:,} outcomes that retention had deleted from the log"))
        sources = rebuild.sources(experiment.sources)
        experiment.sources = structs.replace(sources, forgotten=forgotten)
    readers.replace(work, experiment, replay.readers)
    configure(work, experiment, settings, rebuild.by, edits)
    return True


def _fail(attempt: Attempt, reason: str, work: UnitOfWork) -> None:
    failed = jobs.change(work.transaction, attempt, status="failed", error=reason, replay=None)
    if failed and attempt.rebuild.import_id is not None:
        imports.give_up(work.transaction, attempt.log, attempt.rebuild.import_id)

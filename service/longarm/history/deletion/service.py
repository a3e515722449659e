"""Deletes data: one subject's on request, old decisions by retention, and discarded logs."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial

from longarm.common.logs import Log
from longarm.decisions import erasing
from longarm.decisions.storage import writing
from longarm.decisions.storage.workspaces import workspace
from longarm.experiments.changes import repository as changes
from longarm.experiments.changes.model import Author, Edit
from longarm.experiments.jobs import repository as jobs
from longarm.experiments.model import Experiment
from longarm.experiments.service import on_experiment
from longarm.experiments.store import Experiments
from longarm.history.deletion import repository as garbage
from longarm.history.deletion.repository import CHUNK, Retention
from longarm.history.deletion.schemas import Erased, EraseRequest
from longarm.keys.model import Caller
from longarm.runtime.clock import clock
from longarm.runtime.engine import Engine
from longarm.runtime.steady_clock.service import SteadyClock
from longarm.runtime.tasks import unchecked
from longarm.runtime.unit_of_work import UnitOfWork


async def erase(engine: Engine, caller: Caller, name: str, request: EraseRequest) -> Erased:
    def find(work: UnitOfWork, experiment: Experiment) -> set[str]:
        ids = erasing.stored_under(space := workspace(work, experiment), request.subject)
        erasing.erase_held(space, ids)
        return ids

    def erase_page(subject: str, work: UnitOfWork, experiment: Experiment) -> int:
        if count := erasing.erase_page(workspace(work, experiment), subject):
            summary = f"Erased a subject from {count:,} decision{'s' * (count > 1)}"
            changes.record(work.transaction, name, work.now, Author.of(caller), [Edit(summary)])
        return count

    total = 0
    for subject in await engine.write(on_experiment(name, find)):
        while count := await engine.write(on_experiment(name, partial(erase_page, subject))):
            total += count
    await engine.overwrite_deleted()
    return Erased(decisions=total)


async def apply_retention(
    engine: Engine, steady: SteadyClock, logs: Mapping[Log, Retention]
) -> set[Log]:
    """Delete a chunk of each log's old decisions, and return the logs that may have more."""
    more, trusted, now = set(), await steady.now(), clock()
    past = await engine.read(lambda db: garbage.past_retention(db, logs, trusted, now))
    for log, before in past.items():
        query = partial(garbage.prunable, log=log, before=before, now=now, limit=CHUNK)
        if not (serials := await engine.read(query)):
            continue
        if await engine.write(unchecked(log.experiment_id, partial(_remove, log, serials))):
            more.add(log)
    return more


async def sweep_garbage(engine: Engine, steady: SteadyClock) -> bool:
    """Delete a chunk of the rows that nothing reads, and return whether there may be more."""
    trusted = await steady.now()
    if found := await engine.read(partial(garbage.exists, now=trusted)):
        sweep = unchecked(None, lambda work: garbage.sweep(work.transaction, trusted))
        await engine.write(sweep)
    return found


async def sweep_held(engine: Engine, steady: SteadyClock, logs: Collection[Log]) -> set[Log]:
    """Delete a chunk of the feedback whose decisions never came, and return the logs with more."""

    def remove(log: Log, work: UnitOfWork) -> None:
        writing.remove_held(work.transaction, log, old[log])

    old = await engine.read(partial(garbage.overdue_feedback, among=logs, now=await steady.now()))
    for log in old:
        await engine.write(unchecked(log.experiment_id, partial(remove, log)))
    return {log for log, keys in old.items() if len(keys) == CHUNK}


def _remove(log: Log, serials: Sequence[int], work: UnitOfWork) -> bool:
    if (experiment := work[Experiments].of_log(log)) is None:
        return False
    # A queued rebuild was approved for the log as it was then, so it must not lose decisions.
    if jobs.unfinished(work.transaction, log):
        return False
    space, some = (
        workspace(work, experiment),
        serials[: garbage.count_deletable(work.transaction, log, serials)],
    )
    space.readers.store_all(work.transaction)
    writing.remove(work.transaction, log, some)
    space.forget_rows()
    return len(some) < len(serials) or len(serials) == CHUNK

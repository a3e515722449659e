"""Removing data: one subject's on request, old decisions by retention, and deleted logs."""

from collections.abc import Sequence
from functools import partial

from longarm.common.instants import Instant
from longarm.common.values import Name, Strict
from longarm.decisions import repository as decisions
from longarm.decisions.model import Log
from longarm.common.values import Answer
from longarm.experiments import repository as experiments
from longarm.experiments.changes import repository as changes
from longarm.history.deletion import repository as garbage
from longarm.runtime.engine import Engine
from longarm.runtime.unit_of_work import UnitOfWork, clock

_CHUNK = 500


class EraseRequest(Strict):
    subject: Name


class Erased(Answer):
    decisions: int


async def erase(engine: Engine, name: str, request: EraseRequest) -> Erased:
    def erase_chunk(work: UnitOfWork) -> int:
        experiment = work.experiment(name)
        log = experiment.log
        count = decisions.erase_subject(work.transaction, log, request.subject, _CHUNK)
        if count:
            work.checkpoint(experiment)
            summary = f"Erased a subject from {count:,} decision{'s' * (count > 1)}"
            changes.record(work.transaction, log.experiment_id, work.now, [summary])
        return count

    total = 0
    while count := await engine.write(name, erase_chunk):
        total += count
    return Erased(decisions=total)


async def apply_retention(engine: Engine) -> bool:
    """Delete a chunk of each log's old decisions, and say whether there may be more."""
    more, now = False, clock()
    for log, retention in await engine.read(experiments.retentions):
        query = partial(decisions.prunable, log=log, before=now - retention, now=now, limit=_CHUNK)
        if times := await engine.read(query):
            await engine.write(log.experiment_id, partial(_remove, log, times))
            more |= len(times) == _CHUNK
    return more


async def sweep_garbage(engine: Engine) -> bool:
    """Delete a chunk of the rows that nothing reads, and say whether there may be more."""
    if found := await engine.read(lambda transaction: garbage.exists(transaction, clock())):
        await engine.write(None, lambda work: garbage.sweep(work.transaction, work.now, _CHUNK))
    return found


def _remove(log: Log, times: Sequence[Instant], work: UnitOfWork) -> None:
    decisions.remove(work.transaction, log, times)
    if experiment := work.find(log.experiment_id):
        work.checkpoint(experiment)

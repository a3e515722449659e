"""Ending the windows that are due. Any process may do it: the lock makes it happen once."""

from functools import partial

from longarm.common.instants import SECOND
from longarm.decisions import repository, store
from longarm.decisions.lifecycle import WindowEnded, transition
from longarm.decisions.store import Decisions
from longarm.experiments import repository as experiments
from longarm.experiments.store import Experiments, touch
from longarm.runtime import metrics
from longarm.runtime.clock import clock
from longarm.runtime.engine import Engine
from longarm.runtime.tasks import unchecked
from longarm.runtime.unit_of_work import UnitOfWork

_CHUNK = 250
"""Decisions a transaction, so that a backlog does not stall the requests that share it."""
_EXPERIMENTS_AT_ONCE = 10


async def settle_due(engine: Engine) -> bool:
    """Settle a chunk of every experiment that has some due, and say whether more are."""
    now = clock()
    due = await engine.read(lambda transaction: experiments.due(transaction, now))
    metrics.SETTLING_LAG.set((now - min(due.values(), default=now)) / SECOND)
    ids, more = list(due), False
    for start in range(0, len(ids), _EXPERIMENTS_AT_ONCE):
        some = ids[start : start + _EXPERIMENTS_AT_ONCE]
        tasks = [unchecked(id_, partial(_settle, id_, _CHUNK // len(some))) for id_ in some]
        more |= True in await engine.writer.submit(tasks)
    return more


def _settle(experiment_id: int, limit: int, work: UnitOfWork) -> bool:
    experiment = work[Experiments].find(experiment_id)
    if experiment is None or experiment.next_due is None or experiment.next_due > work.now:
        return False
    decisions, log, start = work[Decisions], experiment.log, experiment.next_due
    ending = repository.next_to_end(work.transaction, log, start, limit + 1, decisions.known_sets)
    due = [decision for decision in ending[:limit] if decision.expires_at <= work.now]
    for decision in map(decisions.track, due):
        if to := transition(decision, WindowEnded(), work.now):
            store.move(work, experiment, decision, to)
    experiment.next_due = ending[len(due)].expires_at if len(ending) > len(due) else None
    touch(work, experiment)
    return len(due) == limit

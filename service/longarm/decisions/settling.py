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
from longarm.runtime.pacing import slices
from longarm.runtime.tasks import unchecked
from longarm.runtime.unit_of_work import UnitOfWork

_MOST_DECISIONS = 500
_EXPERIMENTS_AT_ONCE = 20


async def settle_due(engine: Engine) -> bool:
    """Give a turn to every experiment that has some due, and say whether more are."""
    now = clock()
    due = await engine.read(lambda transaction: experiments.due(transaction, now), is_quick=True)
    metrics.SETTLING_LAG.set((now - min(due.values(), default=now)) / SECOND)
    ids, more = list(due), False
    for start in range(0, len(ids), _EXPERIMENTS_AT_ONCE):
        some = ids[start : start + _EXPERIMENTS_AT_ONCE]
        tasks = [unchecked(id_, partial(_settle, id_)) for id_ in some]
        more |= True in await engine.writer.submit(tasks)
    return more


def _settle(experiment_id: int, work: UnitOfWork) -> bool:
    experiment = work[Experiments].find(experiment_id)
    if experiment is None or experiment.next_due is None or experiment.next_due > work.now:
        return False
    decisions, log, start = work[Decisions], experiment.log, experiment.next_due
    limit = experiment.traffic.rows_at_once(_MOST_DECISIONS)
    ending = repository.next_to_end(
        work.transaction, log, start, work.now, limit, decisions.known_sets
    )
    ended = 0
    for some in slices(ending):
        for decision in map(decisions.track, some):
            if to := transition(decision, WindowEnded(), work.now):
                store.move(work, experiment, decision, to)
        work.catch_up()
        ended += len(some)
    has_more = ended < len(ending) or ended == limit
    experiment.next_due = (
        ending[ended - 1].expires_at
        if has_more
        else repository.first_end_after(work.transaction, log, work.now)
    )
    touch(work, experiment)
    return has_more

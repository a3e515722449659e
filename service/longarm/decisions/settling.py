"""Ends the windows that are due. Any process may do so, and the lock makes it happen once."""

from functools import partial

from longarm.common.instants import SECOND
from longarm.decisions.moving import end_windows
from longarm.decisions.storage.workspaces import workspace
from longarm.experiments import repository as experiments
from longarm.experiments.store import Experiments, touch
from longarm.runtime import metrics
from longarm.runtime.clock import clock
from longarm.runtime.engine import Engine
from longarm.runtime.pacing import slices
from longarm.runtime.tasks import unchecked
from longarm.runtime.unit_of_work import UnitOfWork

_MOST_DECISIONS = 1_000
_EXPERIMENTS_AT_ONCE = 20


async def settle_due(engine: Engine) -> bool:
    """End some due windows in every experiment that has any, and return whether more are due."""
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
    if experiment is None or (start := experiment.next_due) is None or start > work.now:
        return False
    space = workspace(work, experiment)
    for some in slices(space.rows.track(space.log.next_to_end(start, work.now, _MOST_DECISIONS))):
        end_windows(workspace(work, experiment), some)
        work.catch_up()
    work.save()
    touch(work, experiment)
    experiment.next_due = space.log.first_end(start)
    return experiment.next_due is not None and experiment.next_due <= work.now

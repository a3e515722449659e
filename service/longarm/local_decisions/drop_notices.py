"""Receives an SDK's notice of the decisions that it had to drop."""

from longarm.common.instants import SECOND
from longarm.decisions.dropped import repository
from longarm.experiments.model import Experiment
from longarm.experiments.service import on_experiment
from longarm.keys.model import Caller
from longarm.local_decisions.charging import MOST_DROPPED_BY_A_PAGE
from longarm.local_decisions.schemas import Dropped
from longarm.runtime.engine import Engine
from longarm.runtime.unit_of_work import UnitOfWork

_MOST_A_SECOND = 100_000
"""No process decides faster than this, which bounds what can have been dropped since creation."""


async def receive(engine: Engine, caller: Caller, name: str, notice: Dropped) -> None:
    def add(work: UnitOfWork, experiment: Experiment) -> None:
        age = max(work.now - experiment.created_at, SECOND)
        most = MOST_DROPPED_BY_A_PAGE if caller.is_public else age * _MOST_A_SECOND // SECOND
        count = min(notice.decisions, most)
        repository.add(work.transaction, experiment.log, notice.id, count, work.now)

    caller.check_reach(name)
    await engine.write(on_experiment(name, add))

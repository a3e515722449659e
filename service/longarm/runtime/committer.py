"""Group commit: many tasks, one transaction."""

import logging
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from longarm.common.errors import DatabaseUnavailableError, FailureError, RefusalError
from longarm.database.connection import Database, driver_error
from longarm.database.transaction import Transaction
from longarm.experiments import repository as experiments
from longarm.experiments.model import Experiment
from longarm.runtime import metrics
from longarm.runtime.unit_of_work import Target, UnitOfWork

T = TypeVar("T")

_CACHED_EXPERIMENTS = 1_000

_log = logging.getLogger(__name__)


class Task(ABC, Generic[T]):
    """A change to one experiment. It may be applied again, after a rollback."""

    target: Target | None
    """The experiment to lock."""

    def prefetch(self, work: UnitOfWork, experiment: Experiment) -> None:
        """Tell the unit of work which decisions `apply` will ask for."""

    @abstractmethod
    def apply(self, work: UnitOfWork) -> T:
        """A `RefusalError` is this task's answer, and must come before it changes anything."""


@dataclass
class Call(Task[T]):
    """A task that is just a function, and may query the log for itself."""

    target: Target | None
    function: Callable[[UnitOfWork], T]

    def apply(self, work: UnitOfWork) -> T:
        work.save_decisions()
        return self.function(work)


class Committer:
    """For one thread only. It keeps the experiments that it wrote, ready for the next batch."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._cache: dict[int, Experiment] = {}

    def commit(self, tasks: Sequence[Task[Any]]) -> list[Any]:
        """Each task's result, or the `RefusalError` that it met."""
        try:
            work, results = self._database.run(lambda transaction: self._apply(transaction, tasks))
        except DatabaseUnavailableError as error:
            _log.error("The database is unavailable: %s", _first_line(driver_error(error)))
            return [error] * len(tasks)
        except Exception as error:
            if len(tasks) == 1:
                log_failure(error)
                return [FailureError()]
            # One task broke the batch. Halving finds it, and lets the others through.
            half = len(tasks) // 2
            return self.commit(tasks[:half]) + self.commit(tasks[half:])

        self._cache |= {one.log.experiment_id: one for one in work.experiments()}
        while len(self._cache) > _CACHED_EXPERIMENTS:
            del self._cache[next(iter(self._cache))]
        metrics.BATCH_SIZE.observe(len(tasks))
        for status, count in work.endings.items():
            metrics.OUTCOMES.labels(status.value).inc(count)
        return results

    def _apply(
        self, transaction: Transaction, tasks: Sequence[Task[Any]]
    ) -> tuple[UnitOfWork, list[Any]]:
        transaction.begin_writing()
        work = UnitOfWork(transaction, self._lock(transaction, {task.target for task in tasks}))
        for task in tasks:
            if task.target is not None and (experiment := work.find(task.target)):
                task.prefetch(work, experiment)
        work.fetch()
        results: list[Any] = []
        for task in tasks:
            try:
                results.append(task.apply(work))
            except RefusalError as refusal:
                results.append(refusal.with_traceback(None))
        work.save()
        return work, results

    def _lock(self, transaction: Transaction, targets: set[Target | None]) -> list[Experiment]:
        names = [target for target in targets if isinstance(target, str)]
        ids = [target for target in targets if isinstance(target, int)]
        current, stale = [], []
        for locked in transaction.lock_experiments(names, ids):
            # It is changed in place, so it leaves the cache, and comes back only after a commit.
            cached = self._cache.pop(locked.experiment_id, None)
            if cached and cached.revision == locked.revision:
                current.append(cached)
            else:
                stale.append(locked.experiment_id)
        return current + experiments.by_ids(transaction, stale) if stale else current


def log_failure(error: BaseException) -> None:
    """Log where it happened, but not its message: that may quote an outcome or a context."""
    trace = "".join(traceback.format_tb(error.__traceback__))
    _log.error("Unexpected %s\n%s", type(error).__name__, trace)


def _first_line(error: BaseException) -> str:
    return str(error).partition("\n")[0]

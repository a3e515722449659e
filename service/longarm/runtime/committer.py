"""Group commit: many tasks, one transaction."""

from collections.abc import Sequence
from typing import Any

from cachetools import FIFOCache

from longarm.common.errors import DatabaseUnavailableError, FailureError, RefusalError
from longarm.database.connection import Database
from longarm.database.migrations import check_revision
from longarm.database.transaction import Transaction
from longarm.runtime import metrics
from longarm.runtime.failures import log_failure, log_outage
from longarm.runtime.pacing import Pace
from longarm.runtime.tasks import Target, Task, groups
from longarm.runtime.unit_of_work import Memory, StoreMaker, UnitOfWork

_REMEMBERED_BYTES = 50_000_000
"""As stored. In memory that takes two or three times as much."""


class Committer:
    """For one thread only. It keeps the experiments that it wrote, ready for the next batch."""

    def __init__(self, database: Database, stores: Sequence[StoreMaker]) -> None:
        self._database = database
        self._stores = stores
        self._pace = Pace()
        self._memories: FIFOCache[int, Memory] = FIFOCache(
            _REMEMBERED_BYTES, getsizeof=lambda one: min(one.size, _REMEMBERED_BYTES)
        )

    def commit(self, tasks: Sequence[Task[Any, Any]]) -> list[Any]:
        """For as many of the tasks as fit into a turn: the result, or the `RefusalError`."""
        try:
            work, results = self._database.run(lambda transaction: self._run(transaction, tasks))
        except DatabaseUnavailableError as error:
            log_outage(error)
            return [error] * len(tasks)
        except Exception as error:
            if len(tasks) == 1:
                log_failure(error)
                return [FailureError()]
            # One task broke the batch. Halving finds it, and lets the others through.
            return self.commit(tasks[: len(tasks) // 2])

        self._memories.update(work.memories)
        metrics.BATCH_SIZE.observe(len(results))
        work.committed()
        return results

    def _run(
        self, transaction: Transaction, tasks: Sequence[Task[Any, Any]]
    ) -> tuple[UnitOfWork, list[Any]]:
        transaction.begin_writing()
        memories = self._lock(transaction, {task.target for task in tasks})
        work = UnitOfWork(transaction, memories, self._stores)
        results: list[Any] = []
        for chunk in self._pace.chunks(work, tasks):
            for task in chunk:
                task.prefetch(work)
            work.fetch()
            for group in groups(work, chunk):
                results += _run_group(work, group)
            work.catch_up()
        work.save()
        return work, results

    def _lock(self, transaction: Transaction, targets: set[Target | None]) -> dict[int, Memory]:
        names = [target for target in targets if isinstance(target, str)]
        ids = [target for target in targets if isinstance(target, int)]
        memories = {}
        for id_, revision, schema in transaction.lock_experiments(names, ids):
            check_revision(schema)
            # It is changed in place, so it is taken out, and comes back only after a commit.
            memory = self._memories.pop(id_, None) or Memory(revision)
            is_fresh = memory.revision == revision
            memories[id_] = memory if is_fresh else Memory(revision, outdated=memory.kept)
        return memories


def _run_group(work: UnitOfWork, group: Sequence[Task[Any, Any]]) -> list[Any]:
    if group[0].runs_queries:
        work.save()
    plans, refusals = [], []
    for at, task in enumerate(group):
        try:
            plans.append(task.check(work))
        except RefusalError as refusal:
            refusals.append((at, refusal.with_traceback(None)))
    results = group[0].apply(work, plans) if plans else []
    for at, refused in refusals:
        results.insert(at, refused)
    return results

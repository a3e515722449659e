"""Group commit: many tasks, one transaction."""

import time
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

from cachetools import FIFOCache

from longarm.common.errors import DatabaseUnavailableError, FailureError, TooLargeError
from longarm.database.connection import Database
from longarm.database.migrations import check_revision
from longarm.database.transaction import Transaction
from longarm.runtime import metrics
from longarm.runtime.failures import log_failure, log_outage
from longarm.runtime.pacing import TURN_SECONDS, SliceSizer
from longarm.runtime.tasks import Target, Task
from longarm.runtime.unit_of_work import ExperimentCache, StoreMaker, UnitOfWork

_REMEMBERED_BYTES = 50_000_000
"""The limit on cached experiments, by stored size. In memory they take two or three times that."""


@dataclass(slots=True)
class JoinedTasks:
    """The waiting items of all the tasks of one kind and target, to be run together."""

    task: Task[Any]
    """Of the joined tasks, the one with the largest items."""
    items: list[Any]
    results: list[Any] = field(default_factory=list)
    """The result or the `RefusalError` of each item that has been run so far."""
    seconds: float = 0.0
    """The processor time that those items took."""

    @property
    def kind(self) -> Hashable:
        return type(self.task), self.task.target


class Committer:
    """Runs tasks in transactions, and caches the experiments that it wrote for the next ones.

    Only one thread may use it.
    """

    def __init__(self, database: Database, stores: Sequence[StoreMaker]) -> None:
        self._database = database
        self._stores = stores
        self._pace = SliceSizer()
        self._memories: FIFOCache[int, ExperimentCache] = FIFOCache(
            _REMEMBERED_BYTES, getsizeof=lambda one: min(one.size, _REMEMBERED_BYTES)
        )

    def commit(self, batches: Sequence[JoinedTasks]) -> None:
        """Run as many of the batches' items as fit into one transaction, in order, and
        commit them.
        """
        try:
            work = self._database.run(lambda transaction: self._run(transaction, batches))
        except DatabaseUnavailableError as error:
            log_outage(error)
            for batch in batches:
                batch.results = [error] * len(batch.items)
        except Exception as error:
            self._find_the_fault(batches, error)
        else:
            self._memories.update(work.memories)
            metrics.BATCH_SIZE.observe(sum(len(batch.results) for batch in batches))
            work.committed()

    def _find_the_fault(self, batches: Sequence[JoinedTasks], error: Exception) -> None:
        """Find the item that broke a transaction by halving, so that the other items
        get through.
        """
        for batch in batches:
            batch.results = []
        if len(batches) > 1:
            self.commit(batches[: len(batches) // 2])
        elif len((batch := batches[0]).items) > 1:
            batch.items = batch.items[: len(batch.items) // 2]
            self.commit(batches)
        else:
            log_failure(error)
            batch.results = [FailureError()]

    def _run(self, transaction: Transaction, batches: Sequence[JoinedTasks]) -> UnitOfWork:
        transaction.begin_writing()
        memories = self._lock(transaction, {batch.task.target for batch in batches})
        work = UnitOfWork(transaction, memories, self._stores)
        for batch in batches:
            batch.results, batch.seconds = [], 0.0
        until = time.monotonic() + TURN_SECONDS
        for at, batch in enumerate(batches):
            # A slow batch waits for a turn of its own, so that it does not hold up the answers
            # of the batches before it.
            if at and (time.monotonic() > until or self._pace.fills_a_turn(batch.kind)):
                break
            self._run_slice(work, batch)
            while len(batch.results) < len(batch.items) and time.monotonic() < until:
                self._run_slice(work, batch)
        work.save()
        return work

    def _run_slice(self, work: UnitOfWork, batch: JoinedTasks) -> None:
        started, start, weight = time.thread_time(), len(batch.results), batch.task.weight(work)
        count = max(int(self._pace.fitting(batch.kind, weight)), 1)
        while True:
            items = batch.items[start : start + count]
            try:
                batch.results += batch.task.run(work, items)
                break
            except TooLargeError:
                count = len(items) // 2
        work.catch_up()
        batch.seconds += (seconds := time.thread_time() - started)
        self._pace.learn(batch.kind, len(items), weight, seconds)

    def _lock(
        self, transaction: Transaction, targets: set[Target | None]
    ) -> dict[int, ExperimentCache]:
        names = [target for target in targets if isinstance(target, str)]
        ids = [target for target in targets if isinstance(target, int)]
        memories = {}
        for id_, revision, schema in transaction.lock_experiments(names, ids):
            check_revision(schema)
            # The cache is changed in place, so it is taken out and put back only after a commit.
            memory = self._memories.pop(id_, None) or ExperimentCache(revision)
            is_fresh = memory.revision == revision
            memories[id_] = memory if is_fresh else ExperimentCache(revision, outdated=memory.kept)
        return memories

"""The engine, through which every service reads from the database and writes to it."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from functools import partial
from typing import TypeVar

from longarm.common.errors import DatabaseUnavailableError, RefusalError
from longarm.database.connection import Database
from longarm.database.transaction import Transaction
from longarm.runtime import metrics
from longarm.runtime.tasks import Task
from longarm.runtime.threads import Threads
from longarm.runtime.unit_of_work import StoreMaker
from longarm.runtime.writer import DEADLINE_SECONDS, Writer

T = TypeVar("T")

_OVERWRITE_PAUSE_SECONDS = 0.2


@asynccontextmanager
async def database_deadline() -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(DEADLINE_SECONDS):
            yield
    except TimeoutError:
        raise DatabaseUnavailableError("the database is too slow; try again") from None


class Engine:
    """Runs queries on a pool of threads, and tasks through the one writer."""

    def __init__(self, database: Database, stores: Sequence[StoreMaker], queue_limit: int) -> None:
        self.database = database
        self.writer = Writer(database, stores, queue_limit)
        self._readers = Threads("longarm-reader", 4)
        self._quick_reader = Threads("longarm-quick-reader", 1)

    async def read(self, query: Callable[[Transaction], T], *, is_quick: bool = False) -> T:
        """Run a query on a snapshot of all that has been committed. It waits for no writer.

        With `is_quick` it runs on a separate thread, so it does not wait for reports or exports
        either.
        """

        def run(transaction: Transaction) -> T:
            transaction.begin_reading()
            return query(transaction)

        threads = self._quick_reader if is_quick else self._readers
        async with database_deadline():
            return await threads.run(partial(self.database.run, run))

    async def write(self, task: Task[T]) -> T:
        """Commit a task of one item, and return its result or raise its refusal."""
        [result] = await self.writer.submit([task])
        if isinstance(result, RefusalError):
            raise result
        return result

    async def overwrite_deleted(self) -> None:
        """Purge deleted rows from the files. A long read, such as a backup, can make
        this time out.
        """
        attempt = partial(self.database.run, lambda transaction: transaction.overwrite_deleted())
        async with database_deadline():
            while not await self._readers.run(attempt):
                await asyncio.sleep(_OVERWRITE_PAUSE_SECONDS)

    async def update_gauges(self) -> bool:
        metrics.share_process_figures()
        metrics.WRITER_STALL.set(self.writer.stalled_seconds)
        return False

    def close(self) -> None:
        self.writer.close()
        self._readers.close()
        self._quick_reader.close()
        self.database.close()

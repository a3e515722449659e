"""The engine: the two ways in which the use cases reach the database."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from functools import partial
from typing import TypeVar

from longarm.common.errors import (
    DatabaseUnavailableError,
    ExperimentNotFoundError,
    RefusalError,
)
from longarm.database.connection import Database
from longarm.database.transaction import Transaction
from longarm.experiments import repository as experiments
from longarm.experiments.model import Experiment
from longarm.keys.model import Caller
from longarm.runtime.committer import Call, Task
from longarm.runtime.threads import Threads
from longarm.runtime.unit_of_work import Target, UnitOfWork
from longarm.runtime.writer import DEADLINE_SECONDS, Writer

T = TypeVar("T")


@asynccontextmanager
async def database_deadline() -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(DEADLINE_SECONDS):
            yield
    except TimeoutError:
        raise DatabaseUnavailableError("the database is too slow; try again") from None


class Engine:
    def __init__(self, database: Database, queue_limit: int) -> None:
        self.database = database
        self.writer = Writer(database, queue_limit)
        self._readers = Threads("longarm-reader", 4)

    async def read(self, query: Callable[[Transaction], T]) -> T:
        """Sees all that was committed, and waits for no writer."""
        async with database_deadline():
            return await self._readers.run(partial(self.database.run, query))

    async def first_names(self, limit: int) -> Sequence[str]:
        return await self.read(partial(experiments.names, after="", limit=limit, among=None))

    async def snapshot(self, caller: Caller, name: str) -> Experiment:
        """A copy to read. Changing it changes nothing."""
        caller.check_reach(name)
        if found := await self.read(lambda transaction: experiments.by_names(transaction, [name])):
            return found[0]
        raise ExperimentNotFoundError(name)

    async def run(self, task: Task[T]) -> T:
        [result] = await self.writer.submit([task])
        if isinstance(result, RefusalError):
            raise result
        return result

    async def write(self, target: Target | None, function: Callable[[UnitOfWork], T]) -> T:
        return await self.run(Call(target, function))

    def close(self) -> None:
        self.writer.close()
        self._readers.close()
        self.database.close()

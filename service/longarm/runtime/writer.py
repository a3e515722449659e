"""The queue in front of the database. No answer leaves it before its transaction has committed."""

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import Any, TypeVar

from longarm.common.errors import DatabaseUnavailableError, OverloadedError, RefusalError
from longarm.database.connection import Database
from longarm.runtime import metrics
from longarm.runtime.committer import Committer
from longarm.runtime.tasks import Task
from longarm.runtime.threads import Threads
from longarm.runtime.unit_of_work import StoreMaker

T = TypeVar("T")

DEADLINE_SECONDS = 4.0

_BATCH_TASKS = 1_000


class Writer:
    def __init__(self, database: Database, stores: Sequence[StoreMaker], queue_limit: int) -> None:
        self._committer = Committer(database, stores)
        self._thread = Threads("longarm-writer", 1)
        self._queue_limit = queue_limit
        self._queue: dict[asyncio.Future[list[Any]], Sequence[Task[Any, Any]]] = {}
        self._unanswered = 0
        self._draining: asyncio.Task[None] | None = None

    async def submit(self, tasks: Sequence[Task[Any, T]]) -> list[T | RefusalError]:
        """Commit the tasks in order, together with whatever else is waiting."""
        if self._unanswered and self._unanswered + len(tasks) > self._queue_limit:
            raise OverloadedError("too many requests are waiting; try again")
        loop = asyncio.get_running_loop()
        answer: asyncio.Future[list[Any]] = loop.create_future()
        self._queue[answer] = tasks
        self._unanswered += len(tasks)
        deadline = loop.call_later(DEADLINE_SECONDS, _give_up, answer)
        if self._draining is None:
            self._draining = loop.create_task(self._drain())
        try:
            return await answer
        finally:
            deadline.cancel()
            self._queue.pop(answer, None)
            self._unanswered -= len(tasks)

    def close(self) -> None:
        self._thread.close()

    async def _drain(self) -> None:
        try:
            while self._queue:
                metrics.QUEUE_DEPTH.set(self._unanswered)
                taken = self._take()
                tasks = [task for _, tasks in taken for task in tasks]
                results = iter(await self._thread.run(partial(self._committer.commit, tasks)))
                for answer, own in taken:
                    _answer(answer, [next(results) for _ in own])
        finally:
            self._draining = None
            metrics.QUEUE_DEPTH.set(0)

    def _take(self) -> list[tuple[asyncio.Future[list[Any]], Sequence[Task[Any, Any]]]]:
        taken, size = [], 0
        while self._queue and size < _BATCH_TASKS:
            answer = next(iter(self._queue))
            tasks = self._queue.pop(answer)
            taken.append((answer, tasks))
            size += len(tasks)
        return taken


def _answer(answer: asyncio.Future[list[Any]], results: list[Any]) -> None:
    if answer.done():
        return
    if all(isinstance(result, DatabaseUnavailableError) for result in results):
        answer.set_exception(DatabaseUnavailableError(*results[0].args))
    else:
        answer.set_result(results)


def _give_up(answer: asyncio.Future[list[Any]]) -> None:
    if not answer.done():
        answer.set_exception(DatabaseUnavailableError("the database is too slow; try again"))

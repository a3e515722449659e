"""The queue in front of the database. No request is answered before its transaction commits.

Experiments take turns: the one that has recently had the least of the writer's time goes first.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Hashable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from longarm.common.errors import (
    DatabaseUnavailableError,
    OverloadedError,
    RefusalError,
    UnavailableError,
)
from longarm.database.connection import Database
from longarm.runtime import metrics
from longarm.runtime.committer import Committer, JoinedTasks
from longarm.runtime.tasks import Target, Task
from longarm.runtime.threads import Threads
from longarm.runtime.unit_of_work import StoreMaker

T = TypeVar("T")

DEADLINE_SECONDS = 4.0

_ITEMS_A_TURN = 1_000
_PATIENCE_SECONDS = 0.1
"""After a request has waited this long, the writer checks whether its caller is still there."""
_GATHERING_SECONDS = 0.02
_LOOPS_TO_SUBMIT = 3
"""Turns of the event loop: one to send an answer, one to read the next request, one to
handle it.
"""
_USAGE_DECAY = 0.9
_NEGLIGIBLE_SECONDS = 0.001


@dataclass(slots=True)
class Waiter:
    """The HTTP request on whose behalf tasks are being submitted."""

    is_gone: Callable[[], Awaitable[bool]]
    seconds: float = 0.0
    """How much of the writer's time the request has used."""


waiter: ContextVar[Waiter | None] = ContextVar("waiter", default=None)


@dataclass(slots=True, eq=False)
class _Submission:
    """The tasks of one call of `Writer.submit`, while they wait for their results."""

    tasks: Sequence[Task[Any]]
    size: int
    """How many items the tasks have together."""
    answer: asyncio.Future[list[Any]]
    waiter: Waiter | None
    since: float = field(default_factory=time.monotonic)
    results: list[Any] = field(default_factory=list)
    """The results of the items that have been committed so far, in the order of the tasks."""
    seconds: float = 0.0

    def waiting(self) -> list[tuple[Task[Any], Sequence[Any]]]:
        found, done = [], len(self.results)
        for task in self.tasks:
            if done < len(task.items):
                found.append((task, task.items[done:] if done else task.items))
            done = max(done - len(task.items), 0)
        return found

    def take(self, results: Sequence[Any]) -> None:
        if isinstance(results[0], DatabaseUnavailableError):
            self.give_up(results[0])
        elif not self.answer.done():
            self.results += results
            if len(self.results) == self.size:
                self.answer.set_result(self.results)

    def give_up(self, error: UnavailableError) -> None:
        """Fail the remaining items. Those that have been committed keep their results."""
        if self.answer.done():
            return
        if self.results:
            self.answer.set_result(self.results + [error] * (self.size - len(self.results)))
        else:
            self.answer.set_exception(type(error)(*error.args))


class Writer:
    """Queues the tasks of all requests, and has one thread commit them in shared transactions."""

    def __init__(self, database: Database, stores: Sequence[StoreMaker], queue_limit: int) -> None:
        self._committer = Committer(database, stores)
        self._thread = Threads("longarm-writer", 1)
        self._queue_limit = queue_limit
        self._queue: dict[_Submission, None] = {}
        self._used: dict[Target | None, float] = {}
        self._unanswered = self._submitted = 0
        self._draining: asyncio.Task[None] | None = None
        self._committed_at = 0.0

    @property
    def stalled_seconds(self) -> float:
        """For how long the writer has had work without ending a transaction."""
        return time.monotonic() - self._committed_at if self._draining else 0.0

    async def submit(self, tasks: Sequence[Task[T]]) -> list[T | RefusalError]:
        """Commit the tasks in order, together with whatever else is waiting, in one or more turns.

        Returns the results of all their items in one list.
        """
        size = sum([len(task.items) for task in tasks])
        if self._unanswered and self._unanswered + size > self._queue_limit:
            raise OverloadedError("too many requests are waiting; try again")
        loop = asyncio.get_running_loop()
        submission = _Submission(tasks, size, loop.create_future(), waiter.get())
        self._queue[submission] = None
        self._unanswered += size
        self._submitted += 1
        deadline = loop.call_later(DEADLINE_SECONDS, self._time_out, submission)
        if self._draining is None:
            self._draining, self._committed_at = loop.create_task(self._drain()), submission.since
        try:
            return await submission.answer
        finally:
            deadline.cancel()
            del self._queue[submission]
            self._unanswered -= size
            if submission.waiter:
                submission.waiter.seconds += submission.seconds

    def close(self) -> None:
        self._thread.close()

    def _time_out(self, submission: _Submission) -> None:
        if self.stalled_seconds < DEADLINE_SECONDS / 4 and submission.results:
            submission.give_up(OverloadedError("the batch takes too long; send this item again"))
        submission.give_up(DatabaseUnavailableError("the database is too slow; try again"))

    async def _drain(self) -> None:
        try:
            while waiting := await self._in_turn():
                metrics.QUEUE_DEPTH.set(self._unanswered)
                await self._take_turn(waiting)
                self._committed_at = time.monotonic()
        finally:
            self._draining = None
            metrics.QUEUE_DEPTH.set(0)

    async def _gather(self) -> None:
        """Wait for the requests that have already reached the event loop to join the queue.

        They then share the cost of the commit, and do not compete with the writer's thread for the
        interpreter lock, which would slow both.
        """
        until, before = time.monotonic() + _GATHERING_SECONDS, -1
        while before < self._submitted and self._unanswered < _ITEMS_A_TURN:
            if time.monotonic() > until:
                return
            before = self._submitted
            for _ in range(_LOOPS_TO_SUBMIT):
                await asyncio.sleep(0)

    async def _in_turn(self) -> list[_Submission]:
        """The waiting submissions, in the order in which they should be served."""
        await self._gather()
        now = time.monotonic()
        for one in [one for one in self._queue if one.since < now - _PATIENCE_SECONDS]:
            if one.waiter and await one.waiter.is_gone():
                one.give_up(OverloadedError("the caller has gone"))

        def used(one: _Submission) -> float:
            # Without credit for waiting, a partly served batch would give way to every newer one.
            own = one.seconds and max(one.seconds - (now - one.since) / (2 * len(self._queue)), 0)
            task = one.waiting()[0][0] if one.results else one.tasks[0]
            return self._used.get(task.target, 0.0) + own

        return sorted((one for one in self._queue if not one.answer.done()), key=used)

    async def _take_turn(self, waiting: Sequence[_Submission]) -> None:
        batches, owners = _joined(waiting)
        await self._thread.run(partial(self._committer.commit, batches))

        used = self._used = {
            target: seconds * _USAGE_DECAY
            for target, seconds in self._used.items()
            if seconds > _NEGLIGIBLE_SECONDS
        }
        for batch, shares in zip(batches, owners, strict=True):
            used[batch.task.target] = used.get(batch.task.target, 0.0) + batch.seconds
            start = 0
            for owner, count in shares:
                if results := batch.results[start : start + count]:
                    owner.seconds += batch.seconds * len(results) / len(batch.results)
                    owner.take(results)
                start += count


def _joined(
    waiting: Sequence[_Submission],
) -> tuple[list[JoinedTasks], list[list[tuple[_Submission, int]]]]:
    """Join the tasks for one turn. Also returns, for each batch, whose items it holds and how many.

    The tasks of one submission keep their order.
    """
    batches: list[JoinedTasks] = []
    owners: list[list[tuple[_Submission, int]]] = []
    places: dict[Hashable, int] = {}
    size = 0
    for one in waiting:
        if size >= _ITEMS_A_TURN:
            break
        last = -1
        for task, items in one.waiting():
            key = task.kind, task.target
            if task.kind is None or places.get(key, -1) <= last:
                places[key] = len(batches)
                batches.append(JoinedTasks(task, []))
                owners.append([])
            batch = batches[last := places[key]]
            batch.items += items
            batch.task = task if task.item_bytes > batch.task.item_bytes else batch.task
            owners[last].append((one, len(items)))
            size += len(items)
    return batches, owners

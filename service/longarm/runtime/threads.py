"""Threads for work that blocks on the database."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread
from typing import Any, TypeVar

T = TypeVar("T")


class Threads:
    """A thread pool. Unlike an executor's, its threads are daemons, so a stuck one cannot block
    exit.
    """

    def __init__(self, name: str, count: int) -> None:
        self._count = count
        self._queue: SimpleQueue[tuple[Callable[[], Any], asyncio.Future[Any]] | None]
        self._queue = SimpleQueue()
        for _ in range(count):
            Thread(target=self._serve, name=name, daemon=True).start()

    def run(self, work: Callable[[], T]) -> asyncio.Future[T]:
        """Queue the work. It is skipped if its future is cancelled before it starts."""
        future: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._queue.put((work, future))
        return future

    def close(self) -> None:
        for _ in range(self._count):
            self._queue.put(None)

    def _serve(self) -> None:
        while item := self._queue.get():
            work, future = item
            if future.cancelled():
                continue
            try:
                result, error = work(), None
            except Exception as raised:
                result, error = None, raised
            with suppress(RuntimeError):  # the loop has closed
                future.get_loop().call_soon_threadsafe(_settle, future, result, error)


def _settle(future: asyncio.Future[Any], result: Any, error: Exception | None) -> None:
    if future.done():
        return
    if error is None:
        future.set_result(result)
    else:
        future.set_exception(error)

"""State that a forked child must not share with its parent, such as sockets and threads."""

import multiprocessing.util
import os
import threading
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")

_forks = 0
_making = threading.RLock()


def _after_fork() -> None:
    global _forks, _making
    _forks += 1
    _making = threading.RLock()  # a thread that did not survive the fork may hold the old lock


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def this_process() -> tuple[int, int]:
    """Identifies this process by its pid and its number of forks.

    Neither is enough alone: uWSGI forks without running Python's hooks, and a pid can be reused.
    """
    return os.getpid(), _forks


def at_end_of_child(work: Callable[[], None]) -> Callable[[], None]:
    """Runs `work` when this `multiprocessing` child ends, since such a child skips `atexit`.

    Returns a function that cancels it.
    """
    if multiprocessing.parent_process() is None:
        return lambda: None
    return multiprocessing.util.Finalize(None, _after_threads, [work], exitpriority=0).cancel


class _LastThread(threading.Thread):
    """Waits for the other threads, since a child runs its finalizers before it joins them."""


def _after_threads(work: Callable[[], None]) -> None:
    def others() -> list[threading.Thread]:
        threads = set(threading.enumerate()) - {threading.main_thread()}
        return [one for one in threads if not (one.daemon or isinstance(one, _LastThread))]

    def wait_and_work() -> None:
        while waiting := others():
            waiting[0].join()
        work()

    if others():
        _LastThread(target=wait_and_work, name="longarm").start()
    else:
        work()


class PerProcess(Generic[T]):
    """A value that each process creates for itself, on first use."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        # The parent's value stays referenced. Garbage collection would close the parent's sockets.
        self._values: dict[tuple[int, int], T] = {}

    def get(self) -> T:
        process = this_process()
        if process not in self._values:
            with _making:
                if process not in self._values:
                    self._values[process] = self._make()
        return self._values[process]

    def made(self) -> T | None:
        """This process's value, or None if it has not been created."""
        return self._values.get(this_process())

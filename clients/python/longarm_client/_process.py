"""What a forked child must not share with its parent: sockets, threads and unused randomness."""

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
    _making = threading.RLock()  # a thread that is gone may hold the old one


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def this_process() -> tuple[int, int]:
    """Neither part is enough: uWSGI forks without Python's hooks, and a pid can come again."""
    return os.getpid(), _forks


def at_end_of_child(work: Callable[[], None]) -> Callable[[], None]:
    """Do this when a `multiprocessing` child ends, which skips `atexit`. The result cancels it."""
    if multiprocessing.parent_process() is None:
        return lambda: None
    return multiprocessing.util.Finalize(None, _after_threads, [work], exitpriority=0).cancel


class _LastThread(threading.Thread):
    """A child runs its finalizers before it waits for its threads, which may still be at work."""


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
    """A value that each process makes for itself, when it first asks."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        # The parent's stays here untouched, as collecting it would close what the parent uses.
        self._values: dict[tuple[int, int], T] = {}

    def get(self) -> T:
        process = this_process()
        if process not in self._values:
            with _making:
                if process not in self._values:
                    self._values[process] = self._make()
        return self._values[process]

    def made(self) -> T | None:
        """This process's value, if it has asked for one."""
        return self._values.get(this_process())

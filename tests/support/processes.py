import os
import signal
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress


@contextmanager
def frozen(process_ids: Collection[int]) -> Iterator[None]:
    """These processes, which a test has started, stand still."""
    _signal_all(process_ids, signal.SIGSTOP)
    try:
        yield
    finally:
        _signal_all(process_ids, signal.SIGCONT)


def _signal_all(process_ids: Collection[int], number: int) -> None:
    for process_id in process_ids:
        with suppress(ProcessLookupError):
            os.kill(process_id, number)

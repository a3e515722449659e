import os
import signal
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress


@contextmanager
def frozen(process_ids: Collection[int]) -> Iterator[None]:
    """Suspends these processes for the block. The test must have started them."""
    _signal_all(process_ids, signal.SIGSTOP)
    try:
        yield
    finally:
        _signal_all(process_ids, signal.SIGCONT)


def _signal_all(process_ids: Collection[int], number: int) -> None:
    for process_id in process_ids:
        with suppress(ProcessLookupError):
            os.kill(process_id, number)

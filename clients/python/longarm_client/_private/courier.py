"""Sends scheduled reports when their time comes, on a thread of its own."""

import threading

from longarm_client._acting import logger
from longarm_client._errors import AccessError, LongarmError, UnavailableError
from longarm_client._private.batches import batched
from longarm_client._private.reporting import report
from longarm_client._private.store import Store
from longarm_client._runners import SyncRunner
from longarm_client._steps import Steps

_TICK_SECONDS = 0.5
_SECONDS_AFTER_FAILURE = 5
_MOST_AT_ONCE = 500


class Courier:
    """It follows the clock alone: neither feedback nor closing makes it send."""

    def __init__(self, store: Store, runner: SyncRunner) -> None:
        self._store = store
        self._runner = runner
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._work, name="longarm-courier", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join()

    def _work(self) -> None:
        with self._runner:
            while True:
                try:
                    self._runner._run(self._deliver())
                    pause = _TICK_SECONDS
                except LongarmError as error:
                    logger.warning("scheduled reports are waiting: %s", error)
                    pause = _SECONDS_AFTER_FAILURE
                if self._stopping.wait(pause):
                    return

    def _deliver(self) -> Steps[None]:
        while due := self._store.seal_due(_MOST_AT_ONCE):
            reports = [report(key.decision_id, noised) for key, noised in due]
            results = yield from batched(reports)
            waiting = {}
            for (key, _), result in zip(due, results, strict=True):
                if isinstance(result, UnavailableError | AccessError):
                    waiting[key] = result
                elif isinstance(result, LongarmError):
                    logger.warning("a scheduled report was refused: %s", result)
            self._store.mark_delivered([key for key, _ in due if key not in waiting])
            if waiting:
                raise next(iter(waiting.values()))

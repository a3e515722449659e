"""Sends feedback from a thread, so that no call waits for it, and retries after an outage."""

import atexit
import logging
import threading
import time
from collections import deque
from typing import Any

from longarm_client._batches import MOST_ITEMS
from longarm_client._client import Client
from longarm_client._errors import LongarmError, UnavailableError
from longarm_client._steps import new_id

logger = logging.getLogger("longarm_client")

_MOST_WAITING = 100_000
_GATHERING_SECONDS, _RETRY_SECONDS, _EXIT_SECONDS = 0.02, 1.0, 5.0
_UNDECLARED_SECONDS = 60.0
"""A metric that the experiment lacks is left out for this long, and then tried again."""

FeedbackArguments = dict[str, Any]


class FeedbackSender:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._waiting: deque[FeedbackArguments] = deque()
        self._undeclared: dict[str, float] = {}
        self._changed = threading.Condition()
        self._is_full = False
        threading.Thread(target=self._work, name="longarm", daemon=True).start()
        atexit.register(self.flush, _EXIT_SECONDS)

    def add(self, report: FeedbackArguments) -> None:
        with self._changed:
            was_full, self._is_full = self._is_full, len(self._waiting) >= _MOST_WAITING
            if not self._is_full:
                self._waiting.append(report | {"feedback_id": new_id()})
                self._changed.notify_all()
            elif not was_full:
                logger.warning(
                    "%d reports wait for Longarm, so new ones are dropped", _MOST_WAITING
                )

    def flush(self, timeout: float) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: not self._waiting, timeout)

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting)
            time.sleep(_GATHERING_SECONDS)
            with self._changed:
                batch = [self._waiting[at] for at in range(min(len(self._waiting), MOST_ITEMS))]
            again, is_down = self._send(batch)
            with self._changed:
                for _ in batch:
                    self._waiting.popleft()
                self._waiting.extendleft(reversed(again))
                self._changed.notify_all()
            if is_down:
                time.sleep(_RETRY_SECONDS)

    def _send(self, batch: list[FeedbackArguments]) -> tuple[list[FeedbackArguments], bool]:
        """Returns the items to send again, and whether Longarm is unavailable."""
        now, reports = time.monotonic(), []
        for report in batch:
            values = report["metrics"].items()
            metrics = {name: one for name, one in values if self._undeclared.get(name, 0) <= now}
            if metrics or "reward" in report or "loss" in report:
                reports.append(report | {"metrics": metrics})
        again, is_down = [], False
        for report, result in zip(reports, self._client.feedback_batch(reports), strict=True):
            if isinstance(result, UnavailableError):
                again.append(report)
                is_down = True
            elif isinstance(result, LongarmError):
                again += [report] if self._lacks_a_metric(report, result) else []
        return again, is_down

    def _lacks_a_metric(self, report: FeedbackArguments, refusal: LongarmError) -> bool:
        """A `server` key cannot read the settings, so only a refusal reveals a missing metric."""
        for name in report["metrics"]:
            if refusal.detail.startswith(f"metrics.{name}:"):
                if name not in self._undeclared:
                    logger.warning("%r is not reported: %s", name, refusal)
                self._undeclared[name] = time.monotonic() + _UNDECLARED_SECONDS
                return True
        logger.warning("Longarm refused the report of a call: %s", refusal)
        return False

"""Follows one routed request, from the first model that is tried to the model that answers."""

import threading
import time
from collections.abc import Callable
from typing import Any

from longarm_client._decision import Decision


class ModelAttempts:
    """Reports each attempt. LiteLLM's retries within a model group count as one attempt."""

    def __init__(
        self, decision: Decision, report: Callable[[dict[str, Any]], None], failure: float | None
    ) -> None:
        self._decisions, self._report = [decision, *decision.backups], report
        self.models = [one.arm for one in self._decisions]
        usual = 1.0 if decision.objective == "loss" else 0.0
        self._failure = {str(decision.objective): usual if failure is None else failure}
        self._at, self._since, self._has_begun, self._has_ended = 0, time.time(), False, False
        self._lock = threading.Lock()

    @property
    def decision_id(self) -> str | None:
        """The id of the decision for the model that was called last."""
        return self._decisions[self._at].decision_id

    def begin(self, model: str | None) -> None:
        """Notes a call to this model. Earlier models have failed, or are cooling down."""
        with self._lock:
            self._has_begun = True
            while not self._has_ended and model in self.models[self._at + 1 :]:
                self._close(now := time.time(), cost=0.0, has_failed=True)
                self._at, self._since = self._at + 1, now

    def succeed(self, cost: float | None, ended: float) -> None:
        self._end(ended, cost, has_failed=False)

    def fail(self, was_streaming: bool) -> None:
        """A broken stream's cost is unknown. It is left out, and a limit on cost estimates it."""
        self._end(time.time(), None if was_streaming else 0.0, has_failed=True)

    def _end(self, ended: float, cost: float | None, has_failed: bool) -> None:
        with self._lock:
            if self._has_ended:
                return
            self._has_ended = True
            if self._has_begun or not has_failed:
                self._close(ended, cost, has_failed)
            else:  # LiteLLM refused the request before calling a model, so no model has failed.
                self._report({"decision": self.decision_id, "metrics": {"cost": 0.0}})

    def _close(self, ended: float, cost: float | None, has_failed: bool) -> None:
        metrics = {"seconds": max(ended - self._since, 0.0), "failed": float(has_failed)}
        if cost is not None:
            metrics["cost"] = cost
        outcome = self._failure if has_failed else {}
        self._report({"decision": self.decision_id, "metrics": metrics, **outcome})

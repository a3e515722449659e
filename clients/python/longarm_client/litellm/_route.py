"""Asks an experiment for a call's model and its backups."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

from longarm_client._async_client import AsyncClient
from longarm_client._client import Client
from longarm_client._decision import Decision, from_fallback
from longarm_client._errors import LongarmError
from longarm_client._managing import path
from longarm_client._process import PerProcess
from longarm_client.litellm._attempts import ModelAttempts
from longarm_client.litellm._context import context_of
from longarm_client.litellm._feedback import FeedbackSender

logger = logging.getLogger("longarm_client")


class ExperimentRoute:
    """`LongarmRouter` describes the arguments."""

    def __init__(
        self,
        experiment: str,
        *,
        fallback: str | Sequence[str],
        backups: int = 2,
        failure: float | None = None,
        url: str | None = None,
        key: str | None = None,
        timeout: float = 1.0,
    ) -> None:
        path(experiment)  # raises for an invalid name
        self._fallback = [fallback] if isinstance(fallback, str) else list(fallback)
        if not self._fallback or backups < 0:
            raise ValueError("`fallback` must name a model, and `backups` be at least 0")
        self._experiment, self._backups, self._failure = experiment, backups, failure
        self._client = Client(url, key, timeout=timeout, retries=0)
        self._async_client = AsyncClient(url, key, timeout=timeout, retries=0)
        self._reports = PerProcess(lambda: FeedbackSender(Client(url, key, retries=0)))

    def choose(self, call: Mapping[str, Any], metadata: Mapping[str, Any]) -> ModelAttempts:
        try:
            decision = self._client.act(self._experiment, **self._request(call, metadata))
        except LongarmError as refusal:
            decision = self._fallback_after(refusal)
        return self._attempts(decision)

    async def achoose(self, call: Mapping[str, Any], metadata: Mapping[str, Any]) -> ModelAttempts:
        try:
            request = self._request(call, metadata)
            decision = await self._async_client.act(self._experiment, **request)
        except LongarmError as refusal:
            decision = self._fallback_after(refusal)
        return self._attempts(decision)

    def flush(self, timeout: float) -> bool:
        reports = self._reports.made()
        return reports is None or reports.flush(timeout)

    def _request(self, call: Mapping[str, Any], metadata: Mapping[str, Any]) -> dict[str, Any]:
        context = context_of(call, metadata)
        return {"context": context, "backups": self._backups, "fallback": self._fallback}

    def _fallback_after(self, refusal: LongarmError) -> Decision:
        """Plays the fallback, so that even a wrong key or an oversized context stops no call."""
        logger.warning("playing the fallback arm of %r: %s", self._experiment, refusal)
        return from_fallback(self._fallback, None, self._backups)

    def _attempts(self, decision: Decision) -> ModelAttempts:
        report = (lambda _: None) if decision.is_fallback else self._reports.get().add
        return ModelAttempts(decision, report, self._failure)

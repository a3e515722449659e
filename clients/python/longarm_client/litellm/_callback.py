"""LiteLLM's hooks: they tell us how each call ended, and let its proxy ask for a model."""

import threading
from collections import OrderedDict
from collections.abc import Mapping
from datetime import datetime
from typing import Any

import litellm
from litellm.integrations.custom_logger import CustomLogger

from longarm_client._steps import new_id
from longarm_client.litellm._attempts import ModelAttempts
from longarm_client.litellm._route import ExperimentRoute

HEADER = "x-longarm-decision-id"

_TOKEN_KEY = "longarm_request"
_MOST_OPEN, _MOST_ENDED = 50_000, 2_000
"""Both are bounded. A stream that its reader abandons never ends, and ended calls are kept because
the proxy may still ask for their header.
"""


class Callback(CustomLogger):  # type: ignore[misc]
    """Finds a call's `ModelAttempts` by a token in the metadata that LiteLLM gives every hook."""

    def __init__(self) -> None:
        super().__init__()
        self._open: OrderedDict[str, ModelAttempts] = OrderedDict()
        self._ended: OrderedDict[str, ModelAttempts] = OrderedDict()
        self._routes: dict[str, ExperimentRoute] = {}
        self._lock = threading.Lock()

    def direct(
        self, call: dict[str, Any], metadata: dict[str, Any], attempts: ModelAttempts
    ) -> None:
        """Send this call to the chosen model, and on an error to its backups."""
        model, *backups = attempts.models
        call["model"], call["fallbacks"] = model, [{model: backups}] if backups else []
        token = metadata[_TOKEN_KEY] = new_id()
        with self._lock:
            _remember(self._open, token, attempts, _MOST_OPEN)

    def fail(self, call: Mapping[str, Any], was_streaming: bool = False) -> None:
        if attempts := self._find(call, ends=True):
            attempts.fail(was_streaming)

    def log_pre_api_call(self, model: str, messages: Any, kwargs: dict[str, Any]) -> None:
        if attempts := self._find(call := kwargs.get("litellm_params") or {}):
            attempts.begin(_metadata_of(call).get("model_group"))

    def log_success_event(
        self, kwargs: dict[str, Any], response_obj: Any, start_time: Any, end_time: datetime
    ) -> None:
        """For a stream, LiteLLM calls this after the last chunk has been read."""
        if attempts := self._find(call := kwargs.get("litellm_params") or {}, ends=True):
            attempts.begin(_metadata_of(call).get("model_group"))  # A cache calls no API.
            attempts.succeed(kwargs.get("response_cost"), end_time.timestamp())

    def log_failure_event(
        self, kwargs: dict[str, Any], response_obj: Any, start_time: Any, end_time: Any
    ) -> None:
        """LiteLLM also calls this before a retry. Only a stream that has begun is never retried."""
        if _was_streaming(kwargs) and not getattr(kwargs.get("exception"), "is_pre_first_chunk", 0):
            self.fail(kwargs.get("litellm_params") or {}, was_streaming=True)

    async def async_log_success_event(
        self, kwargs: dict[str, Any], response_obj: Any, start_time: Any, end_time: datetime
    ) -> None:
        self.log_success_event(kwargs, response_obj, start_time, end_time)

    async def async_log_failure_event(
        self, kwargs: dict[str, Any], response_obj: Any, start_time: Any, end_time: Any
    ) -> None:
        self.log_failure_event(kwargs, response_obj, start_time, end_time)

    # Only the proxy calls the hooks below.

    async def async_pre_call_hook(
        self, user_api_key_dict: Any, cache: Any, data: dict[str, Any], call_type: str
    ) -> dict[str, Any]:
        routes, name = litellm.callback_settings.get("longarm") or {}, data.get("model")
        if isinstance(name, str) and name in routes:
            if name not in self._routes:
                self._routes[name] = ExperimentRoute(**routes[name])
            metadata = data.setdefault(_metadata_key(data), {})
            named = {**(data.get("metadata") or {}), **metadata}
            self.direct(data, metadata, await self._routes[name].achoose(data, named))
        return data

    async def async_post_call_response_headers_hook(
        self, data: dict[str, Any], user_api_key_dict: Any, response: Any, **_: Any
    ) -> dict[str, str] | None:
        attempts = self._find(data)
        return {HEADER: attempts.decision_id} if attempts and attempts.decision_id else None

    async def async_post_call_failure_hook(self, request_data: dict[str, Any], **_: Any) -> None:
        self.fail(request_data, was_streaming=bool(request_data.get("stream")))

    def _find(self, call: Mapping[str, Any], ends: bool = False) -> ModelAttempts | None:
        if not isinstance(token := _metadata_of(call).get(_TOKEN_KEY), str):
            return None
        with self._lock:
            if ends and token in self._open:
                _remember(self._ended, token, self._open.pop(token), _MOST_ENDED)
            return self._open.get(token) or self._ended.get(token)


def _was_streaming(details: Mapping[str, Any]) -> bool:
    return bool(details.get("stream") and details.get("completion_start_time"))


def _metadata_key(call: Mapping[str, Any]) -> str:
    """If an API has its own `metadata` argument, LiteLLM uses `litellm_metadata` instead."""
    return "litellm_metadata" if call.get("litellm_metadata") else "metadata"


def _metadata_of(call: Mapping[str, Any]) -> Mapping[str, Any]:
    return call.get(_metadata_key(call)) or {}


def _remember(
    known: OrderedDict[str, ModelAttempts], token: str, attempts: ModelAttempts, most: int
) -> None:
    known[token] = attempts
    if len(known) > most:
        known.popitem(last=False)


callback = Callback()
"""For `litellm_settings.callbacks`, in the proxy's configuration."""

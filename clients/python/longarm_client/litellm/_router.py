"""A LiteLLM `Router` whose model an experiment chooses."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import litellm

from longarm_client.litellm._attempts import ModelAttempts
from longarm_client.litellm._callback import HEADER, callback
from longarm_client.litellm._context import CONTEXT_KEY
from longarm_client.litellm._route import ExperimentRoute

_ATTEMPTS = "longarm_attempts"


class LongarmRouter:
    """Routes calls, and reports each attempt's `cost`, `seconds` and `failed`.

    The application reports how good an answer was.

    Args:
        router: A router with a model group for each arm, under the arm's name.
        experiment: The experiment's name.
        fallback: The models to try, in order, while Longarm is unavailable.
        backups: How many other models to try after an error.
        failure: The outcome of a failed attempt. By default it is a reward of 0, or a loss of 1.
        url: The server's address, as for `Client`.
        key: The key, as for `Client`.
        timeout: How many seconds a call may wait for Longarm.
    """

    def __init__(
        self,
        router: litellm.Router,
        experiment: str,
        *,
        fallback: str | Sequence[str],
        backups: int = 2,
        failure: float | None = None,
        url: str | None = None,
        key: str | None = None,
        timeout: float = 1.0,
    ) -> None:
        self._router = router
        self._route = ExperimentRoute(
            experiment,
            fallback=fallback,
            backups=backups,
            failure=failure,
            url=url,
            key=key,
            timeout=timeout,
        )

    def completion(
        self, messages: list[Any], *, context: Mapping[str, Any] | None = None, **arguments: Any
    ) -> Any:
        """Like `Router.completion`, without `model`. `context` is added to the call's context."""
        call = _call(messages, arguments)
        attempts = self._route.choose(call, _context_metadata(call, context))
        with _directed(call, attempts):
            return _with_decision_id(self._router.completion(**call), attempts)

    async def acompletion(
        self, messages: list[Any], *, context: Mapping[str, Any] | None = None, **arguments: Any
    ) -> Any:
        """`completion`, for asyncio."""
        call = _call(messages, arguments)
        attempts = await self._route.achoose(call, _context_metadata(call, context))
        with _directed(call, attempts):
            return _with_decision_id(await self._router.acompletion(**call), attempts)

    def flush(self, timeout: float = 5.0) -> bool:
        """Wait until the feedback on finished calls is delivered. Returns False on a timeout."""
        return self._route.flush(timeout)


def decision_id(response: Any) -> str | None:
    """The id with which to give feedback on a response, or None for a fallback.

    For a stream, call this after reading it.
    """
    if attempts := getattr(response, _ATTEMPTS, None):
        found: str | None = attempts.decision_id
    else:
        found = response._hidden_params.get(HEADER)
    return found


def _call(messages: list[Any], arguments: Mapping[str, Any]) -> dict[str, Any]:
    for name in arguments.keys() & {"model", "fallbacks"}:
        raise TypeError(f"{name}: the experiment chooses that; call the router itself instead")
    return {**arguments, "messages": messages, "metadata": dict(arguments.get("metadata") or {})}


def _context_metadata(
    call: Mapping[str, Any], context: Mapping[str, Any] | None
) -> Mapping[str, Any]:
    return call["metadata"] if context is None else {CONTEXT_KEY: context}


@contextmanager
def _directed(call: dict[str, Any], attempts: ModelAttempts) -> Iterator[None]:
    if callback not in litellm.callbacks:  # An application may assign that list at any time.
        litellm.callbacks.append(callback)
    callback.direct(call, call["metadata"], attempts)
    try:
        yield
    except Exception:
        callback.fail(call)
        raise


def _with_decision_id(response: Any, attempts: ModelAttempts) -> Any:
    """A stream's id is looked up later, since it may move to a backup until its first chunk."""
    if isinstance(response, litellm.CustomStreamWrapper):
        setattr(response, _ATTEMPTS, attempts)
    else:
        response._hidden_params[HEADER] = attempts.decision_id
    return response

"""A deadline for a whole blocking request.

httpx applies its timeout to each read separately, so an answer that trickles in could take for
ever. Here every read and write on a connection gets only the time that its request has left.
"""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

import httpx

_deadline: ContextVar[float | None] = ContextVar("deadline", default=None)


@contextmanager
def sockets_until(deadline: float, request: httpx.Request) -> Iterator[None]:
    """`deadline` is on the monotonic clock."""
    request.extensions["trace"] = _bound_new_connections
    token = _deadline.set(deadline)
    try:
        yield
    finally:
        _deadline.reset(token)


def _bound_new_connections(event: str, details: Mapping[str, Any]) -> None:
    if event.endswith(("connect_tcp.complete", "start_tls.complete")):
        stream = details["return_value"]
        stream.read = partial(_in_time, stream.read)
        stream.write = partial(_in_time, stream.write)


def _in_time(transfer: Callable[..., Any], what: Any, timeout: float | None = None) -> Any:
    if (deadline := _deadline.get()) is not None and (timeout := deadline - time.monotonic()) <= 0:
        raise httpx.ReadTimeout("the deadline has passed")
    return transfer(what, timeout)

"""Times every request. This is plain ASGI, since other middleware costs more than a decision."""

import time
from functools import cache

from prometheus_client import Histogram
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_LATENCY = Histogram(
    "longarm_request_seconds",
    "The time from a request to the start of its answer.",
    ["method", "route", "status"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5),
)


class Timing:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()

        async def send_and_time(message: Message) -> None:
            # Only a route's own pattern and methods become labels, so callers cannot add any.
            route = scope.get("route")
            if "status" in message and isinstance(route, Route):
                method = scope["method"] if scope["method"] in (route.methods or ()) else "other"
                _series(method, route.path, message["status"]).observe(
                    time.perf_counter() - started
                )
            await send(message)

        await self._app(scope, receive, send_and_time)


@cache
def _series(method: str, route: str, status: int) -> Histogram:
    return _LATENCY.labels(method, route, str(status))

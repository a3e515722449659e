"""Takes requests for the busiest routes straight to their handlers."""

from collections.abc import Iterable

from fastapi import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from longarm.keys.guard import DirectRoute


class Shortcut:
    """Bypasses FastAPI's middleware and router, which would cost 12 to 16% of the throughput.

    A `DirectRoute` has a fixed path and handles its own errors, so it needs neither.
    """

    def __init__(self, app: ASGIApp, routes: Iterable[object]) -> None:
        self._app = app
        self._handlers = {
            (method, route.path): (route, route.get_route_handler())
            for route in routes
            if isinstance(route, DirectRoute)
            for method in route.methods or ()
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        found = scope["type"] == "http" and self._handlers.get((scope["method"], scope["path"]))
        if not found:
            return await self._app(scope, receive, send)
        scope["route"], handle = found
        response = await handle(Request(scope, receive))
        return await response(scope, receive, send)

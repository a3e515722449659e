"""The application: the routes, around one engine for as long as the process serves."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, closing
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.middleware.cors import CORSMiddleware
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from longarm.adapters import ofrep, personalizer
from longarm.common.errors import NotFoundError
from longarm.decisions import routes as decisions
from longarm.experiments import routes as experiments
from longarm.experiments.changes import routes as changes
from longarm.experiments.jobs import routes as jobs
from longarm.history.deletion import routes as deletion
from longarm.history.evaluations import routes as evaluations
from longarm.history.exports import routes as exports
from longarm.history.imports import routes as imports
from longarm.history.rebuilds import routes as rebuilds
from longarm.http.problems import MethodNotAllowedError, problem_response
from longarm.http.timing import Timing
from longarm.keys import routes as keys
from longarm.keys.gate import Gate, is_loopback
from longarm.keys.rate_limit import RateLimit
from longarm.keys.service import Keyring
from longarm.local_decisions import routes as local
from longarm.local_decisions.publishing import Publisher
from longarm.reports import routes as reports
from longarm.reports.monitoring import Monitor
from longarm.server import docs, health
from longarm.server.config import ServerConfig
from longarm.server.engine import running_engine
from longarm.server.memory import tune_memory
from longarm.server.shortcut import Shortcut

# Routes are tried in order, so the busiest come first.
_ROUTERS = [
    module.router
    for module in (
        *(decisions, local, personalizer, ofrep, experiments, reports, changes, exports),
        *(evaluations, rebuilds, jobs, imports, deletion, keys, health, docs),
    )
]

# The last three are added by tracing libraries, to every request of a page.
_ALLOWED_HEADERS = [
    *("Authorization", "Content-Type", "X-API-Key", "If-Match", "If-None-Match"),
    *("traceparent", "tracestate", "baggage"),
]


class Application(FastAPI):
    def __init__(self, allowed_origins: Sequence[str], **options: Any) -> None:
        super().__init__(**options)
        self._allowed_origins = allowed_origins

    def build_middleware_stack(self) -> ASGIApp:
        """Wrap our middleware around FastAPI's own, so that the shortcut bypasses FastAPI's too."""
        timed = Timing(Shortcut(super().build_middleware_stack(), self.routes))
        if not self._allowed_origins:
            return timed
        return CORSMiddleware(
            timed,
            allow_origins=self._allowed_origins,
            allow_methods=["*"],
            allow_headers=_ALLOWED_HEADERS,
            expose_headers=["ETag", "Retry-After"],
        )

    def openapi(self) -> dict[str, Any]:
        schema = super().openapi()
        schema["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        return schema


def create_app(config: ServerConfig, more_routers: Sequence[APIRouter]) -> FastAPI:
    """The database must have been migrated."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, Any]]:
        tune_memory()
        async with running_engine(config.database_url, config.queue_limit) as engine:
            keyring = Keyring(engine, config.admin_key, may_be_open=is_loopback(config.host))
            rate_limit = RateLimit(config.client_rate)
            gate = Gate(engine, keyring, rate_limit, config.allowed_origins)
            with closing(Publisher(engine)) as publisher:
                yield {"gate": gate, "publisher": publisher, "monitor": Monitor(engine)}

    app = Application(
        config.allowed_origins,
        title="Longarm",
        summary="A bandit service for outcomes that misbehave.",
        version=version("longarm"),
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # it could record bodies
        exception_handlers={404: _no_route, 405: _wrong_method},
    )
    # Included routers would be searched one by one, on every request.
    app.router.routes[:0] = [route for each in (*_ROUTERS, *more_routers) for route in each.routes]
    return app


async def _no_route(_: Request, __: HTTPException) -> Response:
    return problem_response(NotFoundError("there is no such route; /docs lists them"))


async def _wrong_method(request: Request, _: HTTPException) -> Response:
    response = problem_response(MethodNotAllowedError(f"this route does not take {request.method}"))
    path = request.scope["route"].path
    same_path = [route for route in request.app.routes if getattr(route, "path", None) == path]
    response.headers["Allow"] = ", ".join(sorted({m for one in same_path for m in one.methods}))
    return response

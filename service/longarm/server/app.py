"""The application: the routes, around one engine for as long as the process serves."""

import gc
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, closing
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.middleware.cors import CORSMiddleware
from starlette.exceptions import HTTPException

from longarm.adapters import ofrep, personalizer
from longarm.common.errors import NotFoundError
from longarm.database.connection import Database
from longarm.decisions import routes as deciding
from longarm.experiments import routes as experiments
from longarm.history.rebuilds import routes as history
from longarm.http.problems import MethodNotAllowedError, problem_response
from longarm.http.timing import Timing
from longarm.keys import routes as keys
from longarm.keys.gate import Gate
from longarm.reports import routes as reading
from longarm.runtime.background import running_in_background
from longarm.runtime.engine import Engine
from longarm.server import docs, health
from longarm.server.config import ServerConfig
from longarm.server.shortcut import Shortcut

# Routes are tried in order, so the busiest come first.
_ROUTERS = [
    module.router
    for module in (deciding, personalizer, ofrep, experiments, reading, history, keys, health, docs)
]

# At the usual 700, one batch's short-lived objects would be searched for cycles many times over.
_OBJECTS_BETWEEN_COLLECTIONS = 20_000


class Application(FastAPI):
    def openapi(self) -> dict[str, Any]:
        schema = super().openapi()
        schema["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        return schema


def create_app(config: ServerConfig, more_routers: Sequence[APIRouter]) -> FastAPI:
    """The database must have been migrated."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, Gate]]:
        with closing(Engine(Database(config.database_url), config.queue_limit)) as engine:
            async with running_in_background(engine):
                gc.freeze()  # or every full collection walks all that was imported
                gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
                yield {"gate": Gate(engine, config)}

    app = Application(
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
    app.add_middleware(Shortcut, routes=app.routes)
    app.add_middleware(Timing)
    if config.allowed_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=config.allowed_origins,
            allow_methods=["*"],
            allow_headers=["Authorization", "Content-Type", "X-API-Key"],
            expose_headers=["Retry-After"],
        )
    return app


async def _no_route(_: Request, __: HTTPException) -> Response:
    return problem_response(NotFoundError("there is no such route; /docs lists them"))


async def _wrong_method(request: Request, _: HTTPException) -> Response:
    response = problem_response(MethodNotAllowedError(f"this route does not take {request.method}"))
    path = request.scope["route"].path
    same_path = [route for route in request.app.routes if getattr(route, "path", None) == path]
    response.headers["Allow"] = ", ".join(sorted({m for one in same_path for m in one.methods}))
    return response

from contextlib import suppress
from typing import Literal

from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse

from longarm.common.errors import DatabaseUnavailableError, OverloadedError
from longarm.common.values import Answer
from longarm.http.problems import documented
from longarm.keys.guard import GuardedRoute, for_everyone, for_readers
from longarm.runtime import metrics
from longarm.runtime.tasks import unchecked

router = APIRouter(route_class=GuardedRoute, tags=["Operations"])


class Health(Answer):
    status: Literal["ok"] = "ok"


@router.get("/healthz")
@for_everyone
async def check_process() -> Health:
    """The process is up."""
    return Health()


@router.get("/readyz", responses=documented([DatabaseUnavailableError]))
@for_everyone
async def check_database(request: Request) -> Health:
    """The writer is not stuck, and the database takes writes."""
    # Taking every busy replica out of service would only make an overload worse.
    with suppress(OverloadedError):
        await request.state.gate.engine.write(unchecked(None, lambda _: None))
    return Health()


@router.get("/metrics", response_class=PlainTextResponse)
@for_readers
async def get_metrics() -> PlainTextResponse:
    """Figures for Prometheus, over all the workers of this server."""
    return PlainTextResponse(metrics.exposition(), media_type=metrics.MEDIA_TYPE)

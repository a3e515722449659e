from contextlib import suppress
from typing import Literal

from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse

from longarm.common.errors import DatabaseUnavailableError, OverloadedError
from longarm.common.values import Answer
from longarm.database.migrations import check_is_current
from longarm.http.problems import documented
from longarm.keys.guard import CurrentContext, GuardedRoute, for_everyone, for_readers
from longarm.reports.monitoring import Monitor
from longarm.runtime import metrics
from longarm.runtime.tasks import unchecked

router = APIRouter(route_class=GuardedRoute, tags=["Operations"])


class Health(Answer):
    status: Literal["ok"] = "ok"


@router.head("/healthz", include_in_schema=False)
@router.get("/healthz")
@for_everyone
async def check_process() -> Health:
    """The process is up."""
    return Health()


@router.head("/readyz", include_in_schema=False)
@router.get("/readyz", responses=documented([DatabaseUnavailableError]))
@for_everyone
async def check_database(request: Request) -> Health:
    """The writer is not stuck, and the database takes writes."""
    # Taking every busy replica out of service would only make an overload worse.
    with suppress(OverloadedError):
        await request.state.gate.engine.write(
            unchecked(None, lambda work: check_is_current(work.transaction))
        )
    return Health()


@router.get("/metrics", response_class=PlainTextResponse)
@for_readers
async def get_metrics(request: Request, ctx: CurrentContext) -> PlainTextResponse:
    """Figures for Prometheus, of all the workers of this server, and of each experiment."""
    monitor: Monitor = request.state.monitor
    figures = metrics.exposition()
    with suppress(DatabaseUnavailableError):  # which is when the others are needed most
        figures += await monitor.exposition(ctx.caller)
    return PlainTextResponse(figures, media_type=metrics.MEDIA_TYPE)

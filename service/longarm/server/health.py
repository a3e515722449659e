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
    """Check that the process is up."""
    return Health()


@router.head("/readyz", include_in_schema=False)
@router.get("/readyz", responses=documented([DatabaseUnavailableError]))
@for_everyone
async def check_database(request: Request) -> Health:
    """Check that the writer is not stuck, and that the database accepts writes."""
    # Taking every busy replica out of service would only make an overload worse.
    with suppress(OverloadedError):
        await request.state.gate.engine.write(
            unchecked(None, lambda work: check_is_current(work.transaction))
        )
    return Health()


@router.get("/metrics", response_class=PlainTextResponse)
@for_readers
async def get_metrics(request: Request, ctx: CurrentContext) -> PlainTextResponse:
    """Read the Prometheus metrics of all this server's workers, and of each experiment."""
    monitor: Monitor = request.state.monitor
    figures = metrics.exposition()
    with suppress(DatabaseUnavailableError):  # in an outage, the process's own metrics matter most
        figures += await monitor.exposition(ctx.caller)
    return PlainTextResponse(figures, media_type=metrics.MEDIA_TYPE)

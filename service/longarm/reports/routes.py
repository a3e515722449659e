from typing import Annotated

from fastapi import APIRouter, Query

from longarm.http.parameters import Name, Options
from longarm.keys.guard import CurrentContext, GuardedRoute, for_readers
from longarm.reports import service
from longarm.reports.schemas import Dates, Report
from longarm.reports.trends import History

router = APIRouter(route_class=GuardedRoute, prefix="/experiments/{name}", tags=["Reading"])


class ReportOptions(Options, Dates):
    by: str | None = None
    """One of the experiment's `segments`."""


@router.get("/report")
@for_readers
async def get_report(
    name: Name, options: Annotated[ReportOptions, Query()], ctx: CurrentContext
) -> Report:
    """Read the counts, each arm's estimate, the lift and the verdict."""
    return await service.get_report(ctx.engine, ctx.caller, name, options.by, options)


@router.get("/history")
@for_readers
async def get_history(name: Name, ctx: CurrentContext) -> History:
    """Read the traffic and outcomes over time, and the distribution of outcomes."""
    return await service.get_trends(ctx.engine, ctx.caller, name)

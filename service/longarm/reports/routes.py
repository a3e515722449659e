from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse
from pydantic import Field

from longarm.history.exports import service as reading
from longarm.history.exports.formats import MEDIA_TYPES, Format, export_response
from longarm.history.exports.service import Changes
from longarm.http.parameters import Name, Options, Page
from longarm.keys.guard import CurrentContext, GuardedRoute, for_readers
from longarm.reports.report import Report
from longarm.reports.trends import History

router = APIRouter(route_class=GuardedRoute, prefix="/experiments/{name}", tags=["Reading"])


class Older(Page):
    before: int | None = Field(default=None, ge=1, lt=2**31)


class Export(Options):
    format: Format = "jsonl"


@router.get("/report")
@for_readers
async def get_report(name: Name, ctx: CurrentContext) -> Report:
    """Read the counts, each arm's estimate, the lift and the verdict."""
    return await reading.get_report(ctx.engine, ctx.caller, name)


@router.get("/history")
@for_readers
async def get_history(name: Name, ctx: CurrentContext) -> History:
    """Read the traffic and outcomes over time, and the distribution of outcomes."""
    return await reading.get_history(ctx.engine, ctx.caller, name)


@router.get("/changes")
@for_readers
async def get_changes(name: Name, page: Annotated[Older, Query()], ctx: CurrentContext) -> Changes:
    """Read the record of changes."""
    experiment = await ctx.engine.snapshot(ctx.caller, name)
    return await reading.get_changes(ctx.engine, experiment, page.before, page.limit)


@router.get(
    "/decisions",
    response_class=StreamingResponse,
    responses={200: {"content": {media_type: {} for media_type in MEDIA_TYPES.values()}}},
)
@for_readers
async def export_decisions(
    name: Name, export: Annotated[Export, Query()], ctx: CurrentContext
) -> StreamingResponse:
    """Stream the log, the oldest decision first."""
    experiment = await ctx.engine.snapshot(ctx.caller, name)
    chunks = reading.entries(ctx.engine, ctx.caller, experiment)
    return export_response(experiment, chunks, export.format)

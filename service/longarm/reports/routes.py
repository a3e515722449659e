from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse
from pydantic import Field

from longarm.history.exports import service as reading
from longarm.history.exports.formats import MEDIA_TYPES, Format, export_response
from longarm.history.exports.service import Changes
from longarm.http.parameters import Name, Options, Page
from longarm.keys.guard import CurrentVisit, GuardedRoute, for_readers
from longarm.reports.report import Report
from longarm.reports.trends import History

router = APIRouter(route_class=GuardedRoute, prefix="/experiments/{name}", tags=["Reading"])


class Older(Page):
    before: int | None = Field(default=None, ge=1, lt=2**31)


class Export(Options):
    format: Format = "jsonl"


@router.get("/report")
@for_readers
async def get_report(name: Name, visit: CurrentVisit) -> Report:
    """Read the counts, each arm's estimate, the lift and the verdict."""
    return await reading.get_report(visit.engine, visit.caller, name)


@router.get("/history")
@for_readers
async def get_history(name: Name, visit: CurrentVisit) -> History:
    """Read the traffic and outcomes over time, and the distribution of outcomes."""
    return await reading.get_history(visit.engine, visit.caller, name)


@router.get("/changes")
@for_readers
async def get_changes(name: Name, page: Annotated[Older, Query()], visit: CurrentVisit) -> Changes:
    """Read the record of changes."""
    experiment = await visit.engine.snapshot(visit.caller, name)
    return await reading.get_changes(visit.engine, experiment, page.before, page.limit)


@router.get(
    "/decisions",
    response_class=StreamingResponse,
    responses={200: {"content": {media_type: {} for media_type in MEDIA_TYPES.values()}}},
)
@for_readers
async def export_decisions(
    name: Name, export: Annotated[Export, Query()], visit: CurrentVisit
) -> StreamingResponse:
    """Stream the log, the oldest decision first."""
    experiment = await visit.engine.snapshot(visit.caller, name)
    chunks = reading.entries(visit.engine, visit.caller, experiment)
    return export_response(experiment, chunks, export.format)

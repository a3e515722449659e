from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse

from longarm.experiments import service as experiments
from longarm.history.exports import service
from longarm.history.exports.formats import MEDIA_TYPES, Format, export_response
from longarm.http.parameters import Name, Options
from longarm.keys.guard import CurrentContext, GuardedRoute, for_readers

router = APIRouter(route_class=GuardedRoute, prefix="/experiments/{name}", tags=["Reading"])


class Export(Options):
    format: Format = "jsonl"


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
    experiment = await experiments.get(ctx.engine, ctx.caller, name)
    chunks = service.entries(ctx.engine, ctx.caller, experiment)
    return export_response(experiment, chunks, export.format)

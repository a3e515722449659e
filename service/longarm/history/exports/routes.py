from typing import Annotated, Self

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse
from pydantic import model_validator

from longarm.common.values import Time
from longarm.experiments import service as experiments
from longarm.history.exports import service
from longarm.history.exports.formats import MEDIA_TYPES, Format, export_response
from longarm.http.parameters import Name, Options
from longarm.keys.guard import CurrentContext, GuardedRoute, for_readers

router = APIRouter(route_class=GuardedRoute, prefix="/experiments/{name}", tags=["Reading"])


class ExportOptions(Options):
    format: Format = "jsonl"
    since: Time | None = None
    until: Time | None = None

    @model_validator(mode="after")
    def _runs_forwards(self) -> Self:
        if self.since and self.until and self.since >= self.until:
            raise ValueError("`since` must be before `until`")
        return self


@router.get(
    "/decisions",
    response_class=StreamingResponse,
    responses={200: {"content": {media_type: {} for media_type in MEDIA_TYPES.values()}}},
)
@for_readers
async def export_decisions(
    name: Name, export: Annotated[ExportOptions, Query()], ctx: CurrentContext
) -> StreamingResponse:
    """Stream the decisions that were made from `since` up to `until`, the oldest first."""
    experiment = await experiments.get(ctx.engine, ctx.caller, name)
    chunks = service.entries(ctx.engine, ctx.caller, experiment, export.since, export.until)
    return export_response(experiment, chunks, export.format)

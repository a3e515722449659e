from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from longarm.experiments.changes import service
from longarm.experiments.changes.schemas import Changes
from longarm.http.parameters import Name, Page
from longarm.keys.guard import CurrentContext, GuardedRoute, for_readers

router = APIRouter(route_class=GuardedRoute, prefix="/experiments/{name}", tags=["Reading"])


class Older(Page):
    before: int | None = Field(default=None, ge=1, lt=2**31)


@router.get("/changes")
@for_readers
async def get_changes(name: Name, page: Annotated[Older, Query()], ctx: CurrentContext) -> Changes:
    """Read the record of changes. It stays after the experiment is deleted."""
    return await service.newest(ctx.engine, ctx.caller, name, page.before, page.limit)

from fastapi import APIRouter

from longarm.common.errors import WouldForgetError
from longarm.experiments.jobs.model import Job
from longarm.history.rebuilds import service
from longarm.history.rebuilds.schemas import RebuildRequest, VoidRequest
from longarm.http.parameters import Name
from longarm.http.problems import documented
from longarm.keys.guard import ChangingRoute, CurrentContext

router = APIRouter(
    route_class=ChangingRoute, prefix="/experiments/{name}", tags=["Changing history"]
)


@router.post("/rebuild", status_code=202, responses=documented([WouldForgetError]))
async def rebuild(name: Name, ctx: CurrentContext, body: RebuildRequest | None = None) -> Job:
    """Train a new learner from the log, while the old one keeps serving."""
    return await service.rebuild(ctx.engine, ctx.caller, name, body or RebuildRequest())


@router.post("/void", status_code=202, responses=documented([WouldForgetError]))
async def void(name: Name, body: VoidRequest, ctx: CurrentContext) -> Job:
    """Take a time range, or some decisions by their ids, out of the learner and the report."""
    return await service.void(ctx.engine, ctx.caller, name, body)

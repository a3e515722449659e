from fastapi import APIRouter

from longarm.experiments.jobs import service
from longarm.experiments.jobs.model import Job
from longarm.http.parameters import Name, RowId
from longarm.keys.guard import CurrentContext, GuardedRoute, for_readers

router = APIRouter(
    route_class=GuardedRoute, prefix="/experiments/{name}", tags=["Changing history"]
)


@router.get("/jobs/{job_id}")
@for_readers
async def get_job(name: Name, job_id: RowId, ctx: CurrentContext) -> Job:
    """See how far a rebuild, a void, an import, a change of learner or an evaluation has come."""
    return await service.get(ctx.engine, ctx.caller, name, job_id)

from fastapi import APIRouter

from longarm.experiments.jobs.model import Evaluate, Job
from longarm.history.evaluations import service
from longarm.http.parameters import Name
from longarm.keys.guard import ChangingRoute, CurrentContext, for_readers

router = APIRouter(route_class=ChangingRoute, prefix="/experiments/{name}", tags=["Reading"])


@router.post("/evaluations", status_code=202)
@for_readers
async def evaluate(name: Name, body: Evaluate, ctx: CurrentContext) -> Job:
    """Start a job that estimates what each arm, and other learners or rules, would have earned."""
    return await service.start(ctx.engine, ctx.caller, name, body)

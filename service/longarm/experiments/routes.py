from typing import Annotated

from fastapi import APIRouter, Query, Response

from longarm.common.errors import ExperimentExistsError
from longarm.common.values import ExperimentName
from longarm.experiments import service
from longarm.experiments.jobs import service as jobs
from longarm.experiments.patch import ExperimentPatch
from longarm.experiments.schemas import Changed, Description, ExperimentPage, describe
from longarm.experiments.settings import ExperimentSettings
from longarm.http import examples
from longarm.http.parameters import Name, Page
from longarm.http.problems import documented
from longarm.keys.guard import CurrentContext, GuardedRoute, for_readers

router = APIRouter(route_class=GuardedRoute, prefix="/experiments", tags=["Experiments"])


class Listing(Page):
    after: ExperimentName | None = None


@router.get("")
@for_readers
async def list_experiments(
    page: Annotated[Listing, Query()], ctx: CurrentContext
) -> ExperimentPage:
    """List the experiments by name, a page at a time."""
    return await service.list_page(ctx.engine, ctx.caller, page.after or "", page.limit)


@router.put(
    "/{name}",
    status_code=201,
    responses={
        200: {"model": Description, "description": "It was created with these settings before."},
        **documented([ExperimentExistsError]),
    },
    openapi_extra=examples.CREATE,
)
async def create_experiment(
    name: Name, body: ExperimentSettings, ctx: CurrentContext, response: Response
) -> Description:
    """Create an experiment. It is safe to send this at every start of an application."""
    if not await service.create(ctx.engine, name, body):
        response.status_code = 200
    return await get_experiment(name, ctx)


@router.get("/{name}")
@for_readers
async def get_experiment(name: Name, ctx: CurrentContext) -> Description:
    """Read an experiment's settings."""
    return describe(await service.get(ctx.engine, ctx.caller, name), ctx.caller)


@router.patch(
    "/{name}",
    responses={202: {"model": Changed, "description": "The new learner is still catching up."}},
    openapi_extra=examples.PATCH,
)
async def change_experiment(
    name: Name, body: ExperimentPatch, ctx: CurrentContext, response: Response
) -> Changed:
    """Change an experiment, and keep what it has learned."""
    job = await service.change(ctx.engine, name, body)
    job = job and await jobs.wait_briefly(ctx.engine, ctx.caller, name, job)
    if job and job.status != "done":
        response.status_code = 202
    return Changed.model_construct(job=job, **dict(await get_experiment(name, ctx)))


@router.post("/{name}/reset")
async def reset_experiment(name: Name, ctx: CurrentContext) -> Description:
    """Start again with the same settings. The log and all that was learned are deleted."""
    await service.reset(ctx.engine, name)
    return await get_experiment(name, ctx)


@router.delete("/{name}", status_code=204)
async def delete_experiment(name: Name, ctx: CurrentContext) -> None:
    """Delete an experiment and its log."""
    await service.delete(ctx.engine, name)

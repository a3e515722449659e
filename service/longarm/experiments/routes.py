from typing import Annotated

from fastapi import APIRouter, Header, Query, Response

from longarm.common.errors import ExperimentExistsError, PreconditionFailedError, WouldForgetError
from longarm.common.values import ExperimentName
from longarm.experiments import service
from longarm.experiments.jobs import service as jobs
from longarm.experiments.patch import ExperimentPatch
from longarm.experiments.schemas import Changed, Description, ExperimentPage, describe
from longarm.experiments.settings import ExperimentSettings
from longarm.http import examples
from longarm.http.parameters import Name, Page
from longarm.http.problems import documented
from longarm.keys.guard import ChangingRoute, CurrentContext, for_editors, for_readers

router = APIRouter(route_class=ChangingRoute, prefix="/experiments", tags=["Experiments"])

IfMatch = Annotated[str, Header(description="The `ETag` that the settings must still have.")]

_STALE = documented([PreconditionFailedError])


class ExperimentListOptions(Page):
    after: ExperimentName | None = None


@router.get("")
@for_readers
async def list_experiments(
    page: Annotated[ExperimentListOptions, Query()], ctx: CurrentContext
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
@for_editors
async def create_experiment(
    name: Name, body: ExperimentSettings, ctx: CurrentContext, response: Response
) -> Description:
    """Create an experiment. It is safe to send this at every start of an application."""
    if not await service.create(ctx.engine, ctx.caller, name, body):
        response.status_code = 200
    return await get_experiment(name, ctx, response)


@router.get("/{name}")
@for_readers
async def get_experiment(name: Name, ctx: CurrentContext, response: Response) -> Description:
    """Read an experiment's settings."""
    found = describe(await service.get(ctx.engine, ctx.caller, name), ctx.caller)
    response.headers["ETag"] = f'"{found.etag}"'
    return found


@router.patch(
    "/{name}",
    responses={
        202: {"model": Changed, "description": "The new learner is still catching up."},
        **documented([PreconditionFailedError, WouldForgetError]),
    },
    openapi_extra=examples.PATCH,
)
@for_editors
async def change_experiment(
    name: Name,
    body: ExperimentPatch,
    ctx: CurrentContext,
    response: Response,
    if_match: IfMatch = "*",
) -> Changed:
    """Change an experiment, and keep what it has learned."""
    job = await service.change(ctx.engine, ctx.caller, name, body, if_match)
    job = job and await jobs.wait_briefly(ctx.engine, ctx.caller, name, job)
    if job and job.status != "done":
        response.status_code = 202
    return Changed.model_construct(job=job, **dict(await get_experiment(name, ctx, response)))


@router.post("/{name}/reset", responses=_STALE)
async def reset_experiment(
    name: Name, ctx: CurrentContext, response: Response, if_match: IfMatch = "*"
) -> Description:
    """Start again with the same settings. This deletes the log and all that was learned."""
    await service.reset(ctx.engine, ctx.caller, name, if_match)
    return await get_experiment(name, ctx, response)


@router.delete("/{name}", status_code=204, responses=_STALE)
async def delete_experiment(name: Name, ctx: CurrentContext, if_match: IfMatch = "*") -> None:
    """Delete an experiment and its log."""
    await service.delete(ctx.engine, ctx.caller, name, if_match)

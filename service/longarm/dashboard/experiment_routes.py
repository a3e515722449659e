"""The pages of one experiment. A change ends in a redirect, so that a reload does not repeat it."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response

from longarm.common.errors import NotFoundError
from longarm.dashboard import pages
from longarm.dashboard.arm_table import evaluated_arm_listing
from longarm.dashboard.forms import data, evaluating, fields, settings, steering
from longarm.dashboard.forms.form import Form
from longarm.dashboard.paging import PageNumber
from longarm.dashboard.rendering import render
from longarm.dashboard.route import HOME, PageRoute, see_other
from longarm.experiments import service as experiments
from longarm.experiments.arms import ConfiguredArm
from longarm.experiments.jobs import service as jobs
from longarm.experiments.jobs.model import Evaluate, Rebuild
from longarm.experiments.model import Experiment
from longarm.experiments.schemas import describe
from longarm.history.exports import service as exports
from longarm.history.exports.formats import Format, export_response
from longarm.http.parameters import Name
from longarm.keys.gate import RequestContext
from longarm.keys.guard import CurrentContext, for_editors, for_readers

router = APIRouter(route_class=PageRoute, prefix="/dashboard/{name}", include_in_schema=False)


async def _named(name: Name, ctx: CurrentContext) -> Experiment:
    return await experiments.get(ctx.engine, ctx.caller, name)


Named = Annotated[Experiment, Depends(_named)]


def _named_arm(experiment: Named, wanted: Annotated[str, Query(alias="arm")]) -> ConfiguredArm:
    for arm in experiment.settings.arms:
        if arm.name == wanted:
            return arm
    raise NotFoundError("this experiment’s settings have no such arm")


NamedArm = Annotated[ConfiguredArm, Depends(_named_arm)]


@router.get("")
@for_readers
async def show_overview(
    request: Request, name: Name, ctx: CurrentContext, find: str = "", page: PageNumber = 1
) -> Response:
    return await pages.experiment_page(request, ctx, name, Form(), find, page)


@router.post("")
@for_editors
async def steer(
    request: Request, experiment: Named, ctx: CurrentContext, find: str = "", page: PageNumber = 1
) -> Response:
    form = await Form.read(request)
    await steering.submit(ctx, experiment, form)
    if form.errors:
        return await pages.experiment_page(request, ctx, experiment.name, form, find, page)
    return see_other(f"{HOME}{experiment.name}?{request.query_params}".removesuffix("?"))


@router.get("/decisions")
@for_readers
async def download_log(experiment: Named, ctx: CurrentContext, format: Format = "csv") -> Response:
    return export_response(experiment, exports.entries(ctx.engine, ctx.caller, experiment), format)


@router.get("/arm")
@for_editors
async def show_arm(
    request: Request, experiment: Named, arm: NamedArm, ctx: CurrentContext
) -> Response:
    return await _page(request, ctx, experiment, "arm", steering.showing(arm), arm=arm)


@router.post("/arm")
@for_editors
async def change_arm(
    request: Request, experiment: Named, arm: NamedArm, ctx: CurrentContext
) -> Response:
    form = await Form.read(request)
    await steering.submit(ctx, experiment, form)
    if not form.errors:
        return see_other(f"{HOME}{experiment.name}#arms")
    if form["intent"] == "remove-arm":
        form.values |= steering.showing(arm).values
    return await _page(request, ctx, experiment, "arm", form, arm=arm)


@router.get("/settings")
@for_editors
async def show_settings(request: Request, experiment: Named, ctx: CurrentContext) -> Response:
    form = settings.showing(experiment.settings)
    return await _page(request, ctx, experiment, "settings", form, fields=fields)


@router.post("/settings")
@for_editors
async def change_settings(request: Request, experiment: Named, ctx: CurrentContext) -> Response:
    form = await Form.read(request)
    changed = await settings.save(ctx, experiment, form)
    if form.errors:
        return await _page(request, ctx, experiment, "settings", form, fields=fields)
    return see_other(f"{HOME}{experiment.name}/settings?done={'save' if changed else 'nothing'}")


@router.get("/evaluation")
@for_readers
async def show_evaluation(
    request: Request, experiment: Named, ctx: CurrentContext, find: str = "", page: PageNumber = 1
) -> Response:
    return await _evaluation_page(request, ctx, experiment, Form(), find, page)


@router.post("/evaluation")
@for_readers
async def start_evaluation(request: Request, experiment: Named, ctx: CurrentContext) -> Response:
    form = await Form.read(request)
    await evaluating.submit(ctx, experiment.name, form)
    if form.errors:
        return await _evaluation_page(request, ctx, experiment, form)
    return see_other(f"{HOME}{experiment.name}/evaluation")


@router.get("/data")
async def show_data(request: Request, experiment: Named, ctx: CurrentContext) -> Response:
    return await _page(request, ctx, experiment, "data", Form())


@router.post("/data")
async def change_data(request: Request, experiment: Named, ctx: CurrentContext) -> Response:
    form = await Form.read(request)
    await data.submit(ctx, experiment.name, form)
    if form.errors:
        return await _page(request, ctx, experiment, "data", form)
    if form["intent"] == "delete":
        return see_other(f"{HOME}?deleted={experiment.name}")
    return see_other(f"{HOME}{experiment.name}/data?done={form['intent']}")


async def _evaluation_page(
    request: Request,
    ctx: RequestContext,
    experiment: Experiment,
    form: Form,
    find: str = "",
    page: int = 1,
) -> Response:
    latest = await jobs.latest(ctx.engine, experiment, Evaluate)
    evaluated = latest.evaluation.arms if latest and latest.evaluation else []
    arms = evaluated_arm_listing(evaluated, experiment.settings.sign, find, page)
    learners = evaluating.READY_LEARNERS
    return await _page(
        request, ctx, experiment, "evaluation", form, latest=latest, arms=arms, learners=learners
    )


async def _page(
    request: Request,
    ctx: RequestContext,
    experiment: Experiment,
    template: str,
    form: Form,
    **values: Any,
) -> Response:
    return render(
        request,
        f"{template}.html",
        form=form,
        settings=describe(experiment, ctx.caller),
        job=await jobs.latest(ctx.engine, experiment, Rebuild),
        done="" if form.errors else request.query_params.get("done", ""),
        **values,
    )

"""The dashboard's routes. Its own paths start with `_`, as no experiment's name does.

A form with errors is shown again with status 200: a browser logs any other as a failure.
"""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from longarm.common.errors import ForbiddenError, UnauthorizedError
from longarm.common.values import ExperimentName
from longarm.dashboard import creating, edit_forms, pages, session
from longarm.dashboard.forms import Form
from longarm.dashboard.rendering import render
from longarm.dashboard.route import PageRoute, see_other
from longarm.experiments import service as experiments
from longarm.history.exports import service as exports
from longarm.history.exports.formats import Format, export_response
from longarm.http.parameters import Name
from longarm.http.static import serve_static
from longarm.keys.gate import Gate
from longarm.keys.guard import CurrentContext, for_everyone, for_readers

router = APIRouter(route_class=PageRoute, include_in_schema=False)
serve_static(router, "/dashboard/_static", "longarm.dashboard", for_everyone)

_HOME = "/dashboard/"

Page = Annotated[int, Query(ge=1)]
Destination = Annotated[str, Query(alias="next", pattern=f"^{_HOME}")]


@router.get("/")
@router.get("/dashboard")
@for_everyone
async def go_home() -> Response:
    return see_other(_HOME)


@router.get("/dashboard/_sign-in")
@for_everyone
async def show_sign_in(request: Request, destination: Destination = _HOME) -> Response:
    gate: Gate = request.state.gate
    if await gate.keyring.is_open():
        return see_other(destination)
    return render(request, "sign_in.html", form=Form())


@router.post("/dashboard/_sign-in")
@for_everyone
async def sign_in(request: Request, destination: Destination = _HOME) -> Response:
    gate: Gate = request.state.gate
    form = await Form.read(request)
    try:
        await gate.admit(request, form["key"], for_readers.roles)
    except UnauthorizedError:
        form.blame("key", "this key is wrong, or was revoked")
    except ForbiddenError:
        form.blame("key", "this key is for applications; use an admin or a reader key")
    if form.errors:
        return render(request, "sign_in.html", form=Form(errors=form.errors))
    response = see_other(destination)
    session.remember_key(request, response, form["key"])
    return response


@router.post("/dashboard/_sign-out")
@for_everyone
async def sign_out() -> Response:
    response = see_other(_HOME)
    session.forget_key(response)
    return response


@router.get("/dashboard/")
@for_readers
async def show_list(
    request: Request, ctx: CurrentContext, after: ExperimentName | None = None
) -> Response:
    return await pages.list_page(request, ctx, after or "")


@router.get("/dashboard/_new")
async def show_new_experiment(request: Request) -> Response:
    return render(request, "new.html", form=creating.blank_form(), learners=creating.LEARNERS)


@router.post("/dashboard/_new")
async def create_experiment(request: Request, ctx: CurrentContext) -> Response:
    form = await Form.read(request)
    await creating.create(ctx, form)
    if form.errors:
        return render(request, "new.html", form=form, learners=creating.LEARNERS)
    return see_other(_HOME + form["name"])


@router.get("/dashboard/{name}")
@for_readers
async def show_experiment(
    request: Request, name: Name, ctx: CurrentContext, find: str = "", page: Page = 1
) -> Response:
    return await pages.experiment_page(request, ctx, name, Form(), find, page)


@router.post("/dashboard/{name}")
async def edit_experiment(
    request: Request, name: Name, ctx: CurrentContext, find: str = "", page: Page = 1
) -> Response:
    form = await Form.read(request)
    experiment = await experiments.get(ctx.engine, ctx.caller, name)
    await edit_forms.submit(ctx, experiment, form)
    if form.errors:
        return await pages.experiment_page(request, ctx, name, form, find, page)
    return see_other(f"{_HOME}{name}?{request.query_params}".removesuffix("?"))


@router.get("/dashboard/{name}/decisions")
@for_readers
async def download_log(name: Name, ctx: CurrentContext, format: Format = "csv") -> Response:
    experiment = await experiments.get(ctx.engine, ctx.caller, name)
    return export_response(experiment, exports.entries(ctx.engine, ctx.caller, experiment), format)

"""The dashboard's routes. Pages that are not an experiment's start with `_`, which no name can.

A form with errors is shown again with status 200, since a browser logs a 4xx as a failure.
"""

from urllib.parse import quote

from fastapi import APIRouter, Request, Response

from longarm.common.errors import NotFoundError
from longarm.common.values import ExperimentName
from longarm.dashboard import experiment_routes, key_routes, pages
from longarm.dashboard.forms import creating, fields
from longarm.dashboard.forms.form import Form
from longarm.dashboard.forms.presets import PRESETS
from longarm.dashboard.paging import PageNumber
from longarm.dashboard.rendering import render
from longarm.dashboard.route import HOME, PageRoute, see_other
from longarm.http.static import serve_static
from longarm.keys.guard import CurrentContext, for_editors, for_everyone, for_readers

router = APIRouter(route_class=PageRoute, include_in_schema=False)
serve_static(router, "/dashboard/_static", "longarm.dashboard", for_everyone)


@router.get("/")
@router.get("/dashboard")
@for_everyone
async def go_home() -> Response:
    return see_other(HOME)


@router.get("/dashboard/")
@for_readers
async def show_list(
    request: Request,
    ctx: CurrentContext,
    find: str = "",
    page: PageNumber = 1,
    deleted: ExperimentName | None = None,
) -> Response:
    return await pages.list_page(request, ctx, find, page, deleted)


@router.get("/dashboard/_new")
@for_editors
async def show_new_experiment(request: Request, job: str = "") -> Response:
    if job not in PRESETS:
        return render(request, "presets.html", presets=PRESETS)
    return _new_experiment_page(request, job, Form(fields.BLANK | PRESETS[job].values))


@router.post("/dashboard/_new")
@for_editors
async def create_experiment(request: Request, ctx: CurrentContext, job: str = "") -> Response:
    form = await Form.read(request)
    await creating.create(ctx, form)
    if form.errors:
        return _new_experiment_page(request, job, form)
    return see_other(HOME + form["name"])


def _new_experiment_page(request: Request, job: str, form: Form) -> Response:
    preset = PRESETS.get(job, PRESETS["other"])
    return render(request, "new.html", form=form, preset=preset, fields=fields)


router.routes += [*key_routes.router.routes, *experiment_routes.router.routes]


@router.get("/dashboard/{path:path}")
@for_everyone
async def show_no_page(request: Request, path: str) -> Response:
    if not path.endswith("/"):
        raise NotFoundError("there is no such page")
    return see_other(f"{HOME}{quote(path.strip('/'))}?{request.query_params}".removesuffix("?"))

"""Signing in and out, and the page of keys."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from longarm.common.errors import ForbiddenError, UnauthorizedError
from longarm.dashboard import session
from longarm.dashboard.forms import keys
from longarm.dashboard.forms.form import Form
from longarm.dashboard.rendering import render
from longarm.dashboard.route import HOME, PageRoute, see_other
from longarm.keys.gate import Gate, RequestContext
from longarm.keys.guard import CurrentContext, for_everyone, for_readers
from longarm.keys.schemas import NewKey

router = APIRouter(route_class=PageRoute, prefix="/dashboard", include_in_schema=False)

Destination = Annotated[str, Query(alias="next", pattern=f"^{HOME}")]


@router.get("/_sign-in")
@for_everyone
async def show_sign_in(request: Request, destination: Destination = HOME) -> Response:
    gate: Gate = request.state.gate
    if await gate.keyring.is_open():
        return see_other(destination)
    form = Form()
    if current := session.current(request):
        try:
            await gate.keyring.identify(current)
        except UnauthorizedError:
            form.add_error("key", "your session has expired, or its key was revoked or replaced")
    return render(request, "sign_in.html", form=form)


@router.post("/_sign-in")
@for_everyone
async def sign_in(request: Request, destination: Destination = HOME) -> Response:
    gate: Gate = request.state.gate
    form = await Form.read(request)
    try:
        await gate.admit(request, form["key"], for_readers.roles)
    except UnauthorizedError:
        form.add_error("key", "this key is wrong, or was revoked")
    except ForbiddenError:
        form.add_error("key", "this key is for applications; use an admin, editor or reader key")
    if form.errors:
        return render(request, "sign_in.html", form=Form(errors=form.errors))
    response = see_other(destination)
    session.remember(request, response, await gate.keyring.sign_in(form["key"]))
    return response


@router.post("/_sign-out")
@for_everyone
async def sign_out(request: Request) -> Response:
    gate: Gate = request.state.gate
    if current := session.current(request):
        await gate.keyring.sign_out(current)
    response = see_other(HOME)
    session.forget(response)
    return response


@router.get("/_keys")
async def show_keys(request: Request, ctx: CurrentContext, done: str = "") -> Response:
    return await _keys_page(request, ctx, Form(), done=done)


@router.post("/_keys")
async def change_keys(request: Request, ctx: CurrentContext) -> Response:
    form, keyring = await Form.read(request), ctx.gate.keyring
    if form["intent"] == "revoke":
        await keys.revoke(keyring, form)
        if not form.errors:
            return see_other(f"{HOME}_keys?done=revoke")
        return await _keys_page(request, ctx, form)
    was_open = await keyring.is_open()
    made = await keys.create(keyring, form)
    if made or "form" in form.errors:
        form.values.clear()
    response = await _keys_page(request, ctx, form, made)
    if made and was_open:  # From now on every page needs a key.
        session.remember(request, response, await keyring.sign_in(made.key))
    return response


async def _keys_page(
    request: Request, ctx: RequestContext, form: Form, made: NewKey | None = None, done: str = ""
) -> Response:
    keyring = ctx.gate.keyring
    found, is_open = (await keyring.describe_all()).keys, await keyring.is_open()
    return render(
        request,
        "keys.html",
        form=form,
        keys=found,
        newest=keys.newest(found),
        made=made,
        is_open=is_open,
        done=done,
    )

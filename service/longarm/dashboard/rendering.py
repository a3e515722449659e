"""Renders templates into pages. Whatever a template prints is escaped."""

from functools import partial
from typing import Any
from urllib.parse import quote

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from longarm.dashboard import session, wording
from longarm.reports.wording import json_text, probability_text

_templates = Environment(
    loader=PackageLoader("longarm.dashboard"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters.update(
    ago=wording.ago,
    chance=probability_text,
    count=wording.count,
    digits_among=wording.digits_among,
    digits_of=wording.digits_of,
    duration=wording.duration,
    exact=wording.exact,
    figure=wording.figure,
    json=json_text,
    percent=wording.percent,
    quote=partial(quote, safe=""),
    sentence=wording.sentence,
    signed=wording.signed,
)


def render(request: Request, template: str, **values: Any) -> HTMLResponse:
    ctx = request.scope.get("ctx")
    page = _templates.get_template(template).render(
        viewer=ctx.caller if ctx else None,
        signed_in=session.current(request) is not None,
        **values,
    )
    return HTMLResponse(page)

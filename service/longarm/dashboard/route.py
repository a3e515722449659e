"""The class of the dashboard's routes: the API's guard, adapted to a browser."""

from typing import Any
from urllib.parse import urlencode

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

from longarm.common.errors import ForbiddenError, RefusalError, UnauthorizedError
from longarm.dashboard import session
from longarm.dashboard.rendering import render
from longarm.http.problems import problem, refusal_headers
from longarm.keys.guard import GuardedRoute, Handler
from longarm.keys.model import Session

HOME = "/dashboard/"

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # With `no-referrer`, our forms would send `Origin: null`.
    "X-Content-Type-Options": "nosniff",
}


class PageRoute(GuardedRoute):
    def key(self, request: Request) -> str | Session | None:
        return super().key(request) or session.current(request)

    def refuse(self, request: Request, refusal: RefusalError) -> Response:
        if isinstance(refusal, UnauthorizedError) and not super().key(request):
            here = f"{request.scope['path']}?{request.scope['query_string'].decode('latin-1')}"
            return see_other(f"/dashboard/_sign-in?{urlencode({'next': here.removesuffix('?')})}")
        document = problem(refusal)
        response = render(request, "refusal.html", problem=document)
        response.status_code = document.status
        response.headers.update(refusal_headers(refusal))
        return response

    def document_refusals(self) -> dict[int | str, dict[str, Any]]:
        return {}

    def get_route_handler(self) -> Handler:
        handle = super().get_route_handler()

        async def handle_safely(request: Request) -> Response:
            if request.method == "GET" or _is_from_here(request):
                response = await handle(request)
            else:
                response = self.refuse(request, ForbiddenError("another site sent this form"))
            for name, value in _HEADERS.items():
                response.headers.setdefault(name, value)
            return response

        return handle_safely


def see_other(path: str) -> Response:
    return RedirectResponse(path, status_code=303)


def _is_from_here(request: Request) -> bool:
    """Browsers send `Sec-Fetch-Site` only to HTTPS and localhost, but `Origin` with every POST."""
    if site := request.headers.get("sec-fetch-site"):
        return site in ("same-origin", "none")
    host = request.headers.get("host")
    return request.headers.get("origin") in (None, f"http://{host}", f"https://{host}")

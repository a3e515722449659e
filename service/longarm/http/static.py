"""Serves the files that a package ships."""

from collections.abc import Awaitable, Callable
from importlib.resources import files
from pathlib import Path

from fastapi import APIRouter, Request, Response
from starlette.staticfiles import StaticFiles

Endpoint = Callable[[Request], Awaitable[Response]]


def serve_static(
    router: APIRouter, prefix: str, package: str, access: Callable[[Endpoint], Endpoint]
) -> None:
    """Add a route for each file in the package's `static` folder."""
    folder = Path(str(files(package) / "static"))
    static = StaticFiles(directory=folder)

    async def send_file(request: Request) -> Response:
        response = await static.get_response(
            request.scope["path"].rpartition("/")[2], request.scope
        )
        # Or browsers would keep old files after an upgrade.
        response.headers["Cache-Control"] = "no-cache"
        return response

    for file in sorted(folder.iterdir()):
        router.add_api_route(f"{prefix}/{file.name}", access(send_file))

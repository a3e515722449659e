"""Serves the files that a package ships."""

from importlib.resources import files
from pathlib import Path

from fastapi import APIRouter, Request, Response
from starlette.staticfiles import StaticFiles

from longarm.keys.guard import for_everyone


def serve_static(router: APIRouter, prefix: str, package: str) -> None:
    """Add a route for each file in the package's `static` folder. They need no key."""
    folder = Path(str(files(package) / "static"))
    static = StaticFiles(directory=folder)

    @for_everyone
    async def send_file(request: Request) -> Response:
        response = await static.get_response(
            request.scope["path"].rpartition("/")[2], request.scope
        )
        response.headers["Cache-Control"] = "no-cache"  # or an upgrade would meet old files
        return response

    for file in sorted(folder.iterdir()):
        router.add_api_route(f"{prefix}/{file.name}", send_file)

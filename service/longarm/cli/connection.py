"""How commands reach a server."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Annotated, Any

import typer

from longarm.cli.errors import CommandError
from longarm_client import AccessError, Client, LongarmError
from longarm_files.display import progress_bar

Url = Annotated[str, typer.Option(envvar="LONGARM_URL", help="The server. Set LONGARM_KEY too.")]
Name = Annotated[str, typer.Argument(help="The experiment.", show_default=False)]

DEFAULT_URL = "http://127.0.0.1:8000"

_TIMEOUT_SECONDS = 60
_POLL_SECONDS = 0.1


@contextmanager
def connect(url: str) -> Iterator[Client]:
    """A client whose errors end the command."""
    key = os.environ.get("LONGARM_KEY") or os.environ.get("LONGARM_ADMIN_KEY", "")
    try:
        client = Client(url, key, timeout=_TIMEOUT_SECONDS)
    except ValueError as error:
        raise CommandError(str(error)) from None
    try:
        with client:
            yield client
    except LongarmError as error:
        lacks_key = isinstance(error, AccessError) and not key
        cause = "the server asks for a key: set LONGARM_KEY" if lacks_key else str(error)
        raise CommandError(cause) from None


class RemoteExperiment:
    """An experiment that is known to exist, so nobody is asked to confirm a mistyped name."""

    def __init__(self, client: Client, name: str) -> None:
        self.client = client
        self.name = name
        self.settings = client.get_experiment(name)
        self.path = f"/experiments/{name}"

    def get(self, route: str, **params: Any) -> Any:
        return self.client.request("GET", f"{self.path}/{route}", params=params)

    def post(self, route: str, **body: Any) -> Any:
        return self.client.request("POST", f"{self.path}/{route}", json=body or None)

    def change(self, /, **changes: Any) -> dict[str, Any]:
        """Patch it, and give its settings once they are in force."""
        settings: dict[str, Any] = self.client.request("PATCH", self.path, json=changes)
        if job := settings.pop("job", None):
            self.wait_for(job)
            return self.client.get_experiment(self.name)
        return settings

    def wait_for(self, job: dict[str, Any]) -> dict[str, Any]:
        with progress_bar("Learning") as progress:
            while job["status"] in ("queued", "running"):
                time.sleep(_POLL_SECONDS)
                job = self.get(f"jobs/{job['id']}")
                if job["total"]:
                    progress(job["done"], job["total"])
        if job["error"]:
            raise CommandError(f"the job failed, and changed nothing: {job['error']}")
        return job

    @contextmanager
    def log(self, format_: str, show_progress: bool = True) -> Iterator[Iterator[bytes]]:
        """The log, in pieces of any size. A stream that breaks raises an error."""
        decisions = self.get("report")["decisions"]

        def counted(pieces: Iterator[bytes]) -> Iterator[bytes]:
            lines = 0
            for piece in pieces:
                lines += piece.count(b"\n")
                progress(lines, max(lines, decisions))
                yield piece

        bar = progress_bar(self.name) if show_progress else nullcontext(lambda done, total: None)
        download = self.client.stream(f"{self.path}/decisions", params={"format": format_})
        with bar as progress, download as response:
            yield counted(response.iter_bytes())


@contextmanager
def experiment_at(url: str, name: str) -> Iterator[RemoteExperiment]:
    with connect(url) as client:
        yield RemoteExperiment(client, name)

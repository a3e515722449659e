"""How commands reach a server."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from longarm.cli.errors import CommandError
from longarm_client import AccessError, Client, LongarmError

Url = Annotated[str, typer.Option(envvar="LONGARM_URL", help="The server. Set LONGARM_KEY too.")]
Name = Annotated[str, typer.Argument(help="The experiment.", show_default=False)]
ExperimentOption = Annotated[
    str, typer.Option("--experiment", metavar="NAME", help="The experiment.")
]

DEFAULT_URL = "http://127.0.0.1:8000"

_TIMEOUT_SECONDS = 60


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

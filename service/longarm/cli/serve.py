"""`longarm serve`: its options. `serving.py` starts the server."""

import gc
import os
import re
from typing import Annotated

import typer

from longarm.cli.errors import CommandError
from longarm.cli.logs import LogFormat
from longarm.server.config import ServerConfig

DatabaseUrl = Annotated[
    str,
    typer.Option("--database", envvar="LONGARM_DATABASE_URL", help="A SQLite or PostgreSQL URL."),
]

_PORT = 8000


def _port(value: str | int) -> int:
    # Kubernetes sets LONGARM_PORT to such an address wherever a Service is named `longarm`.
    if str(value).startswith("tcp://"):
        return _PORT
    if not (str(value).isdecimal() and int(value) < 2**16):
        raise typer.BadParameter(f"{value!r} is not a number from 0 to 65535")
    return int(value)


def serve(
    host: Annotated[
        str,
        typer.Option(
            envvar="LONGARM_HOST", help="Any address but loopback needs LONGARM_ADMIN_KEY."
        ),
    ] = ServerConfig.host,
    port: Annotated[
        int,
        typer.Option(
            envvar="LONGARM_PORT", parser=_port, metavar="PORT", help="0 picks a free port."
        ),
    ] = _PORT,
    database: DatabaseUrl = ServerConfig.database_url,
    workers: Annotated[
        int, typer.Option(envvar="LONGARM_WORKERS", min=1, help="How many server processes to run.")
    ] = 1,
    allow_origin: Annotated[
        list[str] | None,
        typer.Option(
            envvar="LONGARM_ALLOWED_ORIGINS",
            help="An origin whose pages may call the API; repeat for more.",
        ),
    ] = None,
    client_rate: Annotated[
        int,
        typer.Option(
            envvar="LONGARM_CLIENT_RATE",
            min=1,
            help="Items a second that a client key may send from one address.",
        ),
    ] = ServerConfig.client_rate,
    queue_limit: Annotated[
        int,
        typer.Option(
            envvar="LONGARM_QUEUE_LIMIT",
            min=1,
            help="How many items may wait before requests get a 503.",
        ),
    ] = ServerConfig.queue_limit,
    log_format: Annotated[LogFormat, typer.Option(envvar="LONGARM_LOG_FORMAT")] = "text",
    access_log: Annotated[
        bool, typer.Option(envvar="LONGARM_ACCESS_LOG", help="Log a line for every request.")
    ] = False,
) -> None:
    """Migrate the database, and serve the API."""
    # Imports leave almost no garbage, yet searching for it would take a third of the start-up.
    gc.disable()
    from longarm.cli.serving import run_server

    gc.freeze()
    gc.enable()

    admin_key = os.environ.get("LONGARM_ADMIN_KEY", "").strip() or None
    origins = _origins(allow_origin or [])
    config = ServerConfig(host, database, admin_key, origins, client_rate, queue_limit)
    run_server(config, port, workers, log_format, access_log)


def _origins(lists: list[str]) -> tuple[str, ...]:
    origins = tuple(one.rstrip("/").lower() for some in lists for one in some.split(",") if one)
    for origin in origins:
        if not re.fullmatch(r"[a-z][a-z0-9+.-]*://[^/*]+", origin):
            raise CommandError(f"{origin!r} is not an origin, such as https://shop.example.com")
    return origins

"""Starts the server: its checks, its socket and its workers."""

import os
import signal
import socket
import tempfile
from contextlib import closing
from functools import partial

import uvicorn
from fastapi import FastAPI
from uvicorn.supervisors import Multiprocess

from longarm.cli.errors import CommandError
from longarm.cli.logs import LogFormat, log_config
from longarm.dashboard import routes as dashboard
from longarm.database.connection import Database
from longarm.database.errors import UnusableDatabaseError
from longarm.database.migrations import migrate
from longarm.http.protocol import IgnoringUpgrades
from longarm.keys import repository as keys
from longarm.keys.gate import is_loopback
from longarm.runtime import metrics
from longarm.server.app import create_app
from longarm.server.config import ServerConfig

_DRAIN_SECONDS = 8
_BACKLOG = 2048


def run_server(
    config: ServerConfig, port: int, workers: int, log_format: LogFormat, access_log: bool
) -> None:
    with _bind(config.host, port) as listener:
        server = uvicorn.Config(
            partial(application, config),
            factory=True,
            workers=workers,
            log_config=log_config(log_format),
            access_log=access_log,
            server_header=False,
            http=IgnoringUpgrades,
            ws="none",
            lifespan="on",
            timeout_keep_alive=75,  # longer than the 60 seconds after which most proxies disconnect
            timeout_worker_healthcheck=30,
            timeout_graceful_shutdown=_DRAIN_SECONDS,
        )
        _prepare_database(config)  # after logging is set up, since an upgrade logs its progress
        host = f"[{config.host}]" if ":" in config.host else config.host
        print(f"Longarm is listening on http://{host}:{listener.getsockname()[1]}", flush=True)
        if workers == 1:
            _serve_alone(server, listener)
        else:
            with tempfile.TemporaryDirectory(prefix="longarm-metrics-") as folder:
                os.environ[metrics.SHARED_FOLDER] = folder
                Multiprocess(server, sockets=[listener]).run()


def application(config: ServerConfig) -> FastAPI:
    return create_app(config, [dashboard.router])


def _bind(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if host == "localhost":
            family, address = socket.AF_INET, ("127.0.0.1", port)
        listener = socket.create_server(address, family=family, backlog=_BACKLOG)
        # Connections inherit this option. Without uvloop, nothing else would set it.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener
    except (OSError, UnicodeError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise CommandError(f"cannot listen on {host} port {port}: {cause}") from None


def _prepare_database(config: ServerConfig) -> None:
    try:
        with closing(Database(config.database_url)) as database:
            migrate(database)
            has_key = config.admin_key or database.run(keys.every)
    except UnusableDatabaseError as error:
        raise CommandError(str(error)) from None
    if not (has_key or is_loopback(config.host)):
        raise CommandError(
            f"anyone who can reach {config.host} could change your experiments: "
            "set LONGARM_ADMIN_KEY to a long random text, or serve on 127.0.0.1"
        )


def _serve_alone(config: uvicorn.Config, listener: socket.socket) -> None:
    server = uvicorn.Server(config)
    # uvicorn raises the signal again once it has drained. With a handler, the exit status is 0.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, server.handle_exit)
    server.run(sockets=[listener])
    if not server.started:
        raise CommandError("the server could not start; its log is above")

"""A throw-away PostgreSQL server on loopback, which tests may stop and freeze."""

import os
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Self

import psycopg

from tests.support.processes import frozen


def find_binaries() -> Path | None:
    if on_path := shutil.which("initdb"):
        return Path(on_path).resolve().parent
    installed = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    return max(
        (path.parent for path in installed), key=lambda p: float(p.parent.name), default=None
    )


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


class Postgres:
    def __init__(self, *settings: str, standby_of: "Postgres | None" = None) -> None:
        self._settings = settings
        self._primary = standby_of
        self._binaries = find_binaries()
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        self._numbers = count()
        self.port = free_port()
        self.url = self._url("postgres")

    def __enter__(self) -> Self:
        self.folder = Path(tempfile.mkdtemp(prefix="longarm-postgres-"))
        if self._user:
            shutil.chown(self.folder, self._user)
        if self._primary:
            source = f"--dbname={self._primary.url}"
            self._run(
                "pg_basebackup", source, "--write-recovery-conf", "--checkpoint=fast", "--no-sync"
            )
        else:
            self._run(
                "initdb", "--username=longarm", "--auth=trust", "--encoding=UTF8", "--no-sync"
            )
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(subprocess.CalledProcessError):
            self.stop()
        shutil.rmtree(self.folder)

    def start(self) -> None:
        settings = ["listen_addresses=127.0.0.1", f"port={self.port}", "unix_socket_directories="]
        options = " ".join(f"-c {setting}" for setting in (*settings, *self._settings))
        self._run("pg_ctl", "start", "--wait", "--log=server.log", f"--options={options}")

    def stop(self) -> None:
        """Stops the server as a crash would, with no checkpoint and no notice to clients."""
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def promote(self) -> None:
        self._run("pg_ctl", "promote", "--wait")

    def set(self, name: str, value: str) -> None:
        with self._connect() as connection:
            connection.execute("SET default_transaction_read_only = off")
            connection.execute(f"ALTER SYSTEM SET {name} = '{value}'")
            connection.execute("SELECT pg_reload_conf()")

    def select(self, sql: str) -> list[tuple[object, ...]]:
        with self._connect() as connection:
            return connection.execute(sql).fetchall()

    @contextmanager
    def frozen(self) -> Iterator[None]:
        with self._connect() as connection:
            others = "SELECT pid FROM pg_stat_activity WHERE pid <> pg_backend_pid()"
            processes = [pid for (pid,) in connection.execute(others)]
        processes.append(int((self.folder / "data" / "postmaster.pid").read_text().split()[0]))
        with frozen(processes):
            yield

    def new_database(self, options: str = "") -> str:
        name = f"test_{next(self._numbers)}"
        with self._connect() as connection:
            connection.execute(f"CREATE DATABASE {name} {options}")
        return self._url(name)

    def _connect(self) -> psycopg.Connection:
        return psycopg.connect(self.url, autocommit=True)

    def _url(self, name: str) -> str:
        return f"postgresql://longarm@127.0.0.1:{self.port}/{name}"

    def _run(self, program: str, *arguments: str) -> None:
        assert self._binaries, "PostgreSQL is not installed"
        command: list[Path | str] = [self._binaries / program, "--pgdata=data", *arguments]
        subprocess.run(command, cwd=self.folder, user=self._user, check=True, capture_output=True)

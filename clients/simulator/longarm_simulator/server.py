"""Runs `longarm serve` in a child process, on a free loopback port."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Self

_STOP_SECONDS = 15


class ServerStartError(RuntimeError):
    """The server exited before it listened. The message is its own last line."""


class ServerProcess:
    """Starts when entered and stops when left. `url` is where it listens."""

    url: str
    process: "subprocess.Popen[str]"

    def __init__(
        self, database: str, *options: str, environment: Mapping[str, str] | None = None
    ) -> None:
        self._command = [sys.executable, "-m", "longarm", "serve"]
        self._command += ["--host", "127.0.0.1", "--port", "0", "--database", database, *options]
        # The caller's LONGARM_ variables are meant for their real server.
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("LONGARM_")}
        self._environment = {**inherited, **(environment or {})}

    def __enter__(self) -> Self:
        self._log = tempfile.TemporaryFile("a+")
        self.process = subprocess.Popen(
            self._command,
            env=self._environment,
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
        )
        try:
            self.url = self._wait_for_address()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        with self._log, self.process:
            self.process.terminate()
            try:
                self.process.wait(_STOP_SECONDS)
            except subprocess.TimeoutExpired:
                self.process.kill()

    def log(self) -> str:
        self._log.seek(0)
        return self._log.read()

    def _wait_for_address(self) -> str:
        assert self.process.stdout is not None
        if announcement := self.process.stdout.readline():
            return announcement.split()[-1]
        self.process.wait()
        last_line = self.log().strip().rpartition("\n")[2].removeprefix("longarm: ")
        raise ServerStartError(last_line or "the server did not start")


@contextmanager
def temporary_server(database: str | None = None) -> Iterator[str]:
    """Yield the URL of a server that runs for the block. By default its data is then deleted."""
    with (
        tempfile.TemporaryDirectory(prefix="longarm-") as folder,
        ServerProcess(database or f"sqlite:///{Path(folder, 'longarm.db')}") as server,
    ):
        yield server.url

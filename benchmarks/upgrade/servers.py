"""Servers of the release's code and of today's, on a clock that the benchmark sets."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

from benchmarks.processes import resident_bytes
from longarm_simulator.server import ServerProcess
from tests.support.clock import Clock
from tests.support.source import importing_from

_ADMIN_KEY = "the-admin-key-of-the-upgrade-benchmark"
_PROGRESS = re.compile(r"Upgrading the database: ([\d,]+) of ([\d,]+) decisions")


@dataclass(frozen=True)
class Started:
    admin: httpx.Client
    seconds: float
    peak_megabytes: float
    """The server's peak memory until it was ready. PostgreSQL's processes are not counted."""


@contextmanager
def serving(url: str, clock: Clock, source: Path | None = None) -> Iterator[Started]:
    """Run a server from the code in `source`, or else from this checkout."""
    environment = {"LONGARM_ADMIN_KEY": _ADMIN_KEY} | clock.environment
    if source:
        paths = importing_from(source)["PYTHONPATH"], environment["PYTHONPATH"]
        environment["PYTHONPATH"] = os.pathsep.join(paths)
    began = time.monotonic()
    with (
        ServerProcess(url, environment=environment) as server,
        httpx.Client(base_url=server.url, timeout=120, trust_env=False) as admin,
    ):
        admin.headers.update(bearer(_ADMIN_KEY))
        admin.get("/readyz").raise_for_status()
        peak = resident_bytes(server.process.pid, "VmHWM") / 1e6
        yield Started(admin, time.monotonic() - began, peak)


def kill_halfway(url: str, clock: Clock) -> float:
    """Start today's server and kill it halfway through the upgrade. Returns the share that was
    done.
    """
    command = [sys.executable, "-m", "longarm", "serve", "--port", "0", "--database", url]
    environment = {k: v for k, v in os.environ.items() if not k.startswith("LONGARM_")}
    environment |= clock.environment
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as server:
        assert server.stdout is not None
        log = ""
        try:
            for line in server.stdout:
                log += line
                if found := _PROGRESS.search(line):
                    done, total = (int(number.replace(",", "")) for number in found.groups())
                    if 2 * done >= total > 0:
                        return done / total
                if "is listening" in line:
                    break
        finally:
            server.kill()
    raise SystemExit(f"the server never said that it was halfway. Its log:\n{log}")


def bearer(key: str) -> Mapping[str, str]:
    return {"Authorization": f"Bearer {key}"}

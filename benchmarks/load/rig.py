"""A server with keys and durable commits, measured in turn with the echo route."""

import secrets
import statistics
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple, Self

import httpx

from benchmarks.load.traffic import LoadCase, Traffic
from benchmarks.load.wrk import run_wrk
from benchmarks.processes import cpu_seconds, resident_bytes
from longarm_simulator.server import ServerProcess
from tests.support.source import importing_from


class Measured(NamedTuple):
    items_a_second: float
    of_echo: float
    p99_seconds: float
    microseconds: float
    """The worker's CPU time for an item. Other work on the machine disturbs this figure least."""

    @classmethod
    def median(cls, turns: Sequence[Self]) -> Self:
        return cls(*map(statistics.median, zip(*turns, strict=True)))


@dataclass
class Rig:
    server: ServerProcess
    admin: httpx.Client
    start_seconds: float
    echo_url: str
    seconds: int
    turns: int

    def measure(self, case: LoadCase, traffic: Traffic) -> Measured:
        return Measured.median(list(islice(self.runs(case, traffic), self.turns)))

    def runs(self, case: LoadCase, traffic: Traffic) -> Iterator[Measured]:
        """Yield measurements without end. Each follows a run against the echo route."""
        key = self.admin.post("/keys", json={"role": "server"}).json()["key"]
        process, shape, room = self.server.process.pid, (case.connections, self.seconds), 0
        while True:
            echo = run_wrk(self.echo_url, key, [("/echo", {"experiment": "load"})], *shape)
            # Running out of requests would repeat ids, and a repeat is cheaper than the real thing.
            room = room or round(echo.requests * min(1, 12 / case.batch))
            requests, before, used = traffic.requests(room), traffic.total(), cpu_seconds(process)
            run = run_wrk(self.server.url, key, requests, *shape)
            used, items = cpu_seconds(process) - used, run.requests * case.batch
            if run.requests + case.connections > room:
                room *= 2
                continue
            if traffic.total() - before < items:
                raise RuntimeError("the reports show fewer items than were acknowledged")
            rate, room = run.rate * case.batch, round(1.3 * run.requests) + case.connections
            yield Measured(rate, rate / echo.rate, run.p99, used / items * 1e6)

    def report_seconds(self, name: str) -> float:
        times = [self.admin.get(f"/experiments/{name}/report").elapsed for _ in range(101)]
        return statistics.median(time.total_seconds() for time in times)

    def megabytes(self, figure: Literal["VmRSS", "VmHWM"] = "VmRSS") -> float:
        return resident_bytes(self.server.process.pid, figure) / 1e6


@contextmanager
def start_rig(
    database: str, echo_url: str, seconds: int, turns: int, source: Path | None = None
) -> Iterator[Rig]:
    """Start a server from the code in `source`, or else from this checkout."""
    key, started = secrets.token_hex(), time.monotonic()
    headers = {"Authorization": f"Bearer {key}"}
    environment = {"LONGARM_ADMIN_KEY": key} | (importing_from(source) if source else {})
    with (
        ServerProcess(database, environment=environment) as server,
        httpx.Client(base_url=server.url, headers=headers, timeout=60) as admin,
    ):
        admin.get("/readyz").raise_for_status()
        yield Rig(server, admin, time.monotonic() - started, echo_url, seconds, turns)

"""A server with keys on and durable commits, measured in turn with the echo."""

import secrets
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

from benchmarks.load.traffic import Case, Traffic
from benchmarks.load.wrk import run_wrk
from longarm_simulator.server import ServerProcess


@dataclass(frozen=True)
class Measured:
    """The medians of the turns."""

    items_a_second: float
    of_echo: float
    p99_seconds: float
    p99_of_echo: float


@dataclass
class Rig:
    server: ServerProcess
    admin: httpx.Client
    start_seconds: float
    echo_url: str
    seconds: int
    turns: int

    def measure(self, case: Case, traffic: Traffic) -> Measured:
        key = self.admin.post("/keys", json={"role": "server"}).json()["key"]
        shape = case.connections, self.seconds
        turns: list[tuple[float, ...]] = []
        room = 0
        while len(turns) < self.turns:
            echo = run_wrk(self.echo_url, key, [("/echo", {"experiment": "load"})], *shape)
            # Running out of requests would repeat ids, and a repeat is cheaper than the real thing.
            room = room or round(echo.requests * min(1, 8 / case.batch))
            requests, before = traffic.requests(room), traffic.total()
            run = run_wrk(self.server.url, key, requests, *shape)
            if run.requests + case.connections > room:
                room *= 2
                continue
            if traffic.total() - before < run.requests * case.batch:
                raise RuntimeError("the reports show fewer items than were acknowledged")
            rate, room = run.rate * case.batch, round(1.3 * run.requests) + case.connections
            turns.append((rate, rate / echo.rate, run.p99, run.p99 / echo.p99))
        return Measured(*map(statistics.median, zip(*turns, strict=True)))

    def report_seconds(self, name: str) -> float:
        times = [self.admin.get(f"/experiments/{name}/report").elapsed for _ in range(101)]
        return statistics.median(time.total_seconds() for time in times)

    def megabytes(self, figure: str = "VmRSS") -> float:
        """Resident now, or with `VmHWM` at its peak."""
        status = Path(f"/proc/{self.server.process.pid}/status").read_text()
        return int(status.partition(f"{figure}:")[2].split()[0]) * 1024 / 1e6


@contextmanager
def start_rig(database: str, echo_url: str, seconds: int, turns: int) -> Iterator[Rig]:
    key, started = secrets.token_hex(), time.monotonic()
    headers = {"Authorization": f"Bearer {key}"}
    with (
        ServerProcess(database, environment={"LONGARM_ADMIN_KEY": key}) as server,
        httpx.Client(base_url=server.url, headers=headers, timeout=60) as admin,
    ):
        admin.get("/readyz").raise_for_status()
        yield Rig(server, admin, time.monotonic() - started, echo_url, seconds, turns)

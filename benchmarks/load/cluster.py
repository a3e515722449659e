"""`python -m benchmarks.load.cluster PLAIN CITUS`: compares two databases' rates and CPU time.

Both arguments are URLs of empty databases whose nodes all run on this machine. It needs Linux and
wrk.
"""

import os
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from statistics import median
from typing import Annotated

import psycopg
import typer

from benchmarks.load.rig import Rig, start_rig
from benchmarks.load.traffic import LoadCase, Traffic
from benchmarks.load.wrk import run_wrk
from benchmarks.processes import stat_fields
from tests.support.cluster import on_node, workers

CASES = [
    LoadCase("200 experiments", "act", experiments=200, connections=16),
    LoadCase("batches of 100", "both", batch=100, connections=4),
    LoadCase("64 connections", "both"),
]


class ColdTraffic(Traffic):
    def play(self, count: int) -> None:
        """Skip the learner's warm-up, which does not change the database's work."""


def main(
    urls: list[str],
    only: Annotated[str, typer.Option(help="A part of the cases' titles.")] = "",
    seconds: Annotated[int, typer.Option(min=1, max=60, help="The length of a run.")] = 2,
    turns: Annotated[int, typer.Option(min=1, max=20, help="Runs on each database.")] = 3,
) -> None:
    print("Processor time is in µs for an item, which is a decision or a report.")
    print("| Case | Database | Items a second | Longarm | Coordinator | Workers |")
    with ExitStack() as stack:
        rigs = [stack.enter_context(start_rig(url, "", seconds, turns)) for url in urls]
        for case in (case for case in CASES if only in case.title):
            loads = [Load(rig, url, case) for rig, url in zip(rigs, urls, strict=True)]
            runs = [[load.run() for load in loads] for _ in range(turns)]
            for load, own in zip(loads, zip(*runs, strict=True), strict=True):
                figures = " | ".join(f"{median(one):,.0f}" for one in zip(*own, strict=True))
                print(f"| {case.title} | {load.title} | {figures} |", flush=True)


class Load:
    def __init__(self, rig: Rig, url: str, case: LoadCase) -> None:
        self._rig, self._case, self._traffic = rig, case, ColdTraffic(rig.admin, case)
        self._key = rig.admin.post("/keys", json={"role": "server"}).json()["key"]
        self._room = (1_000 if case.batch == 1 else 20) * rig.seconds
        nodes = [_postmaster(on_node(url, node)) for node in workers(url)]
        self._groups = [rig.server.process.pid], [_postmaster(url)], nodes
        self.title = f"Citus, {len(nodes)} workers" if nodes else "PostgreSQL"

    def run(self) -> list[float]:
        """Run once. Returns the rate, and the CPU time an item of each group of processes."""
        server, connections = self._rig.server.url, self._case.connections
        while True:
            requests = self._traffic.requests(self._room)
            before = list(map(_seconds_used, self._groups))
            run = run_wrk(server, self._key, requests, connections, self._rig.seconds)
            self._rig.admin.get("/readyz")  # this waits for the last commit
            after = list(map(_seconds_used, self._groups))
            # Running out of requests would repeat feedback, and a repeat is cheaper.
            sent, room = run.requests + connections, self._room
            self._room = 2 * sent
            if sent <= room:
                items, pairs = run.requests * self._case.batch, zip(before, after, strict=True)
                used = [(new - old) / items * 1e6 for old, new in pairs]
                return [run.rate * self._case.batch, *used]


def _postmaster(url: str) -> int:
    with psycopg.connect(url) as connection:
        return int(stat_fields(connection.info.backend_pid)[1])


def _seconds_used(parents: Sequence[int]) -> float:
    """The CPU time of these processes and their children, including children that have ended."""
    ticks = 0
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            status = stat_fields(process.name)
            if int(process.name) in parents or int(status[1]) in parents:
                ticks += sum(map(int, status[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


if __name__ == "__main__":
    typer.run(main)

"""`python -m benchmarks.stress`. It needs Linux, and sends to loopback only.

It fails if the bystander gets an error or, except with `--quick`, has to wait for a second.
"""

import resource
import secrets
import tempfile
from random import Random
from typing import Annotated

import httpx
import typer

from benchmarks.processes import resident_bytes
from benchmarks.stress.bystander import bystander
from benchmarks.stress.shapes import NAMED, Workload
from benchmarks.stress.tour import Tour
from longarm_simulator.server import ServerProcess

_MEMORY = 2**30
_QUICK = "a payload of 900 kB", "200 long vectors", "a slow learner"


def main(
    database: Annotated[str, typer.Option(help="An empty database; else a new SQLite file.")] = "",
    only: Annotated[str, typer.Option(help="A part of a case's name.")] = "",
    drawn: Annotated[int, typer.Option(min=0, max=200, help="Cases drawn at random.")] = 12,
    seed: int = 0,
    quick: Annotated[bool, typer.Option(help="Four cases, each with one batch.")] = False,
) -> None:
    cases = {name: NAMED[name] for name in (_QUICK if quick else NAMED)}
    cases |= {f"seed {n}": Workload.drawn(Random(n)) for n in range(seed, seed + (quick or drawn))}
    print("| Case | Decisions | Longest wait, s | During | Errors | Peak MB |")
    print("|---|--:|--:|---|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        url = database or f"sqlite:///{folder}/stress.db"
        rows = [_run(url, name, cases[name], 1 if quick else 3) for name in cases if only in name]
    if any(errors or (wait >= 1 and not quick) for wait, errors in rows):
        raise SystemExit("The bystander was harmed.")


def _run(database: str, name: str, shape: Workload, rounds: int) -> tuple[float, int]:
    headers = {"Authorization": f"Bearer {(key := secrets.token_hex())}"}
    with (
        ServerProcess(database, environment={"LONGARM_ADMIN_KEY": key}) as server,
        httpx.Client(base_url=server.url, headers=headers, timeout=120) as admin,
    ):
        resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (_MEMORY, _MEMORY))
        admin.put("/experiments/bystander", json={"arms": ["a", "b"]}).raise_for_status()
        tour = Tour(admin, shape, Random(name))
        with bystander(
            server.url, admin.post("/keys", json={"role": "server"}).json()["key"]
        ) as calls:
            tour.run(rounds)
        if "Unexpected" in server.log():
            raise SystemExit(f"{shape}\n{server.log()}")
        peak = resident_bytes(server.process.pid, "VmHWM") / 1e6
    began, wait, _ = max(calls, key=lambda call: call[1])
    step = max(one for one in tour.steps if one[0] <= began + wait / 2)[1]
    errors = sum(not succeeded for *_, succeeded in calls)
    title = name if name in NAMED else f"{name}: {shape}"
    print(
        f"| {title} | {tour.decisions:,} | {wait:.2f} | {step} | {errors} | {peak:.0f} |",
        flush=True,
    )
    return wait, errors


if __name__ == "__main__":
    typer.run(main)

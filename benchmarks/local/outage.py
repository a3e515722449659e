"""Kill the server under a preloading gunicorn: `python -m benchmarks.local.outage`.

It fails unless every request is answered, and the log then has each decision and outcome once.
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Annotated

import httpx
import numpy as np
import typer

from longarm_client import Client
from longarm_simulator.server import ServerProcess

_PAUSE = 0.002


@contextmanager
def _shop(url: str) -> Iterator[httpx.Client]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.executable, "-m", "gunicorn", "--preload", "--workers", "4"]
        command += ["--log-level", "warning", "--bind", f"fd://{listener.fileno()}"]
        with subprocess.Popen(
            [*command, "benchmarks.local.shop:application"],
            env=os.environ | {"LONGARM_URL": url},
            pass_fds=[listener.fileno()],
        ) as process:
            address = f"http://127.0.0.1:{listener.getsockname()[1]}"
            try:
                with httpx.Client(base_url=address, timeout=60, trust_env=False) as http:
                    yield http
            finally:
                process.terminate()


def _visit(shop: httpx.Client, phase: str, seconds: float) -> list[str]:
    answers = [shop.get("/").raise_for_status().json()]
    until = time.monotonic() + seconds
    while time.monotonic() < until:
        answers.append(shop.get("/").raise_for_status().json())
        time.sleep(_PAUSE)
    half, most = np.quantile([took * 1e6 for _, took in answers], [0.5, 0.99])
    print(f"| {phase} | {len(answers):,} | {half:.0f} | {most:.0f} |", flush=True)
    return [decision for decision, _ in answers]


def main(seconds: Annotated[float, typer.Option(min=1, help="Of the outage.")] = 60) -> None:
    print("| The server is | Decisions | Median `act`, µs | 99th percentile |\n|---|--:|--:|--:|")
    with ExitStack() as stack:
        database = f"sqlite:///{stack.enter_context(tempfile.TemporaryDirectory())}/longarm.db"
        first = stack.enter_context(ServerProcess(database))
        client = stack.enter_context(Client(first.url, "", timeout=60))
        client.create_experiment("shop", arms=["a", "b"])
        second = ServerProcess(database, "--port", first.url.rpartition(":")[2])
        with _shop(first.url) as shop:
            made = _visit(shop, "Up", seconds / 4)
            first.process.kill()
            made += _visit(shop, "Killed", seconds)
            stack.enter_context(second)
            made += _visit(shop, "Up again", seconds / 4)
        with client.export("shop") as export:
            log = [json.loads(line) for line in export.iter_lines()]
    settled = [row["decision_id"] for row in log if row["status"] == "settled"]
    if not (len(log) == len({*made}) and sorted(settled) == sorted(made)):
        raise SystemExit(f"{len(made)} decisions, {len(log)} logged, {len(settled)} with outcomes")
    print(f"\nThe log has each of the {len(made):,} decisions once, with its outcome.")


if __name__ == "__main__":
    typer.run(main)

"""`longarm assign` and `longarm feedback`, against the batch routes that they call.

Each run has a new server. The routes get bodies that were encoded beforehand, and their answers
are only searched for errors, so all of the commands' own work counts against them: starting,
reading, checking and writing. It reads /proc, so it needs Linux.
"""

import json
import random
import statistics
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import httpx
import typer

from benchmarks.big_files import usage_of_command
from benchmarks.processes import cpu_seconds
from longarm_simulator.server import ServerProcess

NAME = "campaign"
SETTINGS = {
    "arms": [{"name": f"offer-{n}", "payload": {"percent": 5 * n}} for n in range(4)],
    "feedback": {"combine": "sum", "default": 0},
    "seed": 0,
}
IN_FLIGHT = 3
COUNTRIES = "DE", "FR", "GB", "PL", "US"


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    """The server's CPU time for a route, and the command's own for a command."""
    megabytes: float = 0


def main(
    rows: Annotated[int, typer.Option(min=1)] = 1_000_000,
    turns: Annotated[int, typer.Option(min=1)] = 1,
    quick: Annotated[bool, typer.Option("--quick", help="Only show that it runs.")] = False,
) -> None:
    """Measure both commands. With several turns, the medians are shown."""
    rows = 2_000 if quick else rows
    pairs = []
    for _ in range(turns):
        # This runs in another process, since a command's peak memory starts at its parent's.
        with get_context("spawn").Pool(1) as pool:
            routes = pool.apply(_through_routes, (rows,))
        pairs.append((routes, _through_commands(rows)))

    speed = "Rows a second | The route's | Ratio"
    print(f"| Rows | Command | {speed} | CPU, µs a row | The server's | Peak, MB |")
    print("|--:|---|--:|--:|--:|--:|--:|--:|")
    for at, command in enumerate(["assign", "feedback"]):
        figures = (_figures(rows, route[at], own[at]) for route, own in pairs)
        cells = "{:,.0f} | {:,.0f} | {:.2f} | {:.0f} | {:.0f} | {:.0f}".format(
            *map(statistics.median, zip(*figures, strict=True))
        )
        print(f"| {rows:,} | `{command}` | {cells} |")


def _figures(rows: int, route: Run, command: Run) -> tuple[float, ...]:
    rates = rows / command.seconds, rows / route.seconds
    microseconds = (1e6 * run.cpu_seconds / rows for run in (command, route))
    return *rates, rates[0] / rates[1], *microseconds, command.megabytes


def _people(rows: int) -> Iterator[tuple[str, str, int]]:
    draw = random.Random(0)
    return ((f"{n:09}", draw.choice(COUNTRIES), draw.randrange(50)) for n in range(rows))


def _orders(rows: int) -> Iterator[tuple[str, str, float, str]]:
    """One order for each person, so that the routes refuse nothing."""
    draw, now = random.Random(1), datetime.now(UTC).isoformat()
    return ((f"order-{n}", f"{n:09}", round(draw.expovariate(0.03), 2), now) for n in range(rows))


@contextmanager
def _new_server() -> Iterator[tuple[httpx.Client, Path, int]]:
    with (
        tempfile.TemporaryDirectory() as folder,
        ServerProcess(f"sqlite:///{folder}/longarm.db") as server,
        httpx.Client(base_url=server.url, timeout=120, trust_env=False) as http,
    ):
        http.put(f"/experiments/{NAME}", json=SETTINGS).raise_for_status()
        yield http, Path(folder), server.process.pid


def _through_routes(rows: int) -> list[Run]:
    with _new_server() as (http, _, server):
        acts = (
            {"subject": subject, "context": {"country": country, "visits": visits}}
            for subject, country, visits in _people(rows)
        )
        acting = _post_all(http, server, "/act/batch", acts)
        reports = (
            {"feedback_id": order, "subject": subject, "reward": paid, "at": at}
            for order, subject, paid, at in _orders(rows)
        )
        return [acting, _post_all(http, server, "/feedback/batch", reports)]


def _post_all(
    http: httpx.Client, server: int, path: str, requests: Iterator[dict[str, Any]]
) -> Run:
    bodies = []
    while batch := [{"experiment": NAME, **one} for one in islice(requests, 1000)]:
        bodies.append(json.dumps({"requests": batch}).encode())
    started, used = time.monotonic(), cpu_seconds(server)
    with ThreadPoolExecutor(IN_FLIGHT) as threads:
        list(threads.map(partial(_post, http, path), bodies))
    return Run(time.monotonic() - started, cpu_seconds(server) - used)


def _post(http: httpx.Client, path: str, body: bytes) -> None:
    """Post a batch, and send again the items that a busy server refused, as the commands do."""
    while b'"error"' in (answer := http.post(path, content=body).raise_for_status().content):
        pairs = zip(json.loads(body)["requests"], json.loads(answer)["results"], strict=True)
        refused = [(request, result["error"]) for request, result in pairs if "error" in result]
        if any(error["status"] != 503 for _, error in refused):
            raise RuntimeError(f"{path} refused an item: {refused[0][1]}")
        body = json.dumps({"requests": [request for request, _ in refused]}).encode()


def _through_commands(rows: int) -> list[Run]:
    with _new_server() as (http, folder, _):

        def run(command: str, header: str, table: Iterator[tuple[Any, ...]], options: str) -> Run:
            source, said = folder / f"{command}.csv", folder / "said.json"
            with source.open("w") as file:
                file.write(header + "\n")
                file.writelines(",".join(map(str, row)) + "\n" for row in table)
            where = ["--experiment", NAME, "--url", str(http.base_url), "--json"]
            started = time.monotonic()
            usage = usage_of_command([command, str(source), *where, *options.split()], said)
            seconds, counts = time.monotonic() - started, json.loads(said.read_text())
            if counts.get("new", counts.get("accepted")) != rows:
                raise RuntimeError(f"of {rows:,} rows, {command} counted {counts}")
            return Run(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)

        assigning = f"--subject id --context country --context visits --output {folder}/out.csv"
        reporting = "--id order --subject id --reward paid --at time"
        return [
            run("assign", "id,country,visits", _people(rows), assigning),
            run("feedback", "order,id,paid,time", _orders(rows), reporting),
        ]


if __name__ == "__main__":
    typer.run(main)

"""Imports and exports a long Parquet file, and shows the peak memory of the command and the server.

It reads the server's peak from /proc, so it needs Linux.
"""

import os
import random
import sys
import tempfile
import time
from multiprocessing import get_context
from pathlib import Path
from resource import struct_rusage
from typing import Annotated

import typer

from benchmarks.processes import resident_bytes
from longarm_client import Client
from longarm_simulator.server import ServerProcess


def main(rows: Annotated[int, typer.Option(min=10)] = 1_000_000) -> None:
    """Compare this many rows with a tenth of them, each on a new server."""
    print("| Rows | Command | Seconds | Its peak, MB | The server's peak, MB |")
    print("|--:|---|--:|--:|--:|")
    for count in (rows // 10, rows):
        with tempfile.TemporaryDirectory() as folder:
            _round_trip(Path(folder), count)


def _round_trip(folder: Path, rows: int) -> None:
    source, exported = folder / "in.parquet", folder / "out.parquet"
    # This runs in another process, since a child's peak memory starts at its parent's.
    with get_context("spawn").Pool(1) as pool:
        pool.apply(_write, (source, rows))
    columns = ["--arm", "arm", "--reward", "reward", "--context", "country"]

    with ServerProcess(f"sqlite:///{folder / 'longarm.db'}") as server:
        with Client(server.url, key="") as client:
            client.create_experiment("big", arms=list("abc"), learner={"kind": "uniform"})
        for command in (
            ["import", str(source), "--experiment", "big", *columns],
            ["export", "big", "--output", str(exported)],
        ):
            started = time.monotonic()
            peak = usage_of_command([*command, "--url", server.url]).ru_maxrss / 1024
            server_peak = resident_bytes(server.process.pid, "VmHWM") / 2**20
            figures = time.monotonic() - started, peak, server_peak
            print(f"| {rows:,} | {command[0]} |", *(f"{x:.0f} |" for x in figures), flush=True)

    with get_context("spawn").Pool(1) as pool:
        if (count := pool.apply(_count, (exported,))) != rows:
            sys.exit(f"{rows:,} rows went in, and {count:,} came out")


def _write(path: Path, rows: int) -> None:
    from pyarrow import parquet, table

    draw = random.Random(0)
    rewards = [draw.expovariate(1) for _ in range(rows)]
    columns = {"arm": draw.choices("abc", k=rows), "reward": rewards, "country": ["DE"] * rows}
    parquet.write_table(table(columns), path)


def _count(path: Path) -> int:
    from pyarrow import parquet

    return int(parquet.read_metadata(path).num_rows)


def usage_of_command(arguments: list[str], output: Path = Path(os.devnull)) -> struct_rusage:
    quiet = [(os.POSIX_SPAWN_OPEN, 1, str(output), os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)]
    command = [sys.executable, "-m", "longarm", *arguments]
    _, status, usage = os.wait4(os.posix_spawn(command[0], command, {}, file_actions=quiet), 0)
    if status:
        sys.exit(f"longarm {arguments[0]} failed")
    return usage


if __name__ == "__main__":
    typer.run(main)

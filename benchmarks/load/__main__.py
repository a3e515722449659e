"""`python -m benchmarks.load`. It needs Linux and wrk, and sends to loopback only."""

import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Annotated

import typer

from benchmarks.load.echo import echo_server
from benchmarks.load.rig import Measured, Rig, start_rig
from benchmarks.load.traffic import LoadCase, Traffic
from tests.support.source import extract

StartRig = Callable[[], AbstractContextManager[Rig]]

CASES = [
    LoadCase("1 connection", "both", connections=1),
    LoadCase("64 connections", "both", request_ids=True),
    LoadCase("200 experiments", "both", experiments=200),
    LoadCase("batches of 100", "act", batch=100, connections=16),
    LoadCase("batches of 100", "feedback", batch=100, connections=16),
    LoadCase("local decisions", "upload", batch=200, connections=16),
    LoadCase("with context", "both", request_ids=True, context=True),
    LoadCase("batches, subjects", "both", batch=100, connections=16, context=True, subjects=True),
]
SIZES = [
    LoadCase("10 arms", "both"),
    LoadCase("100 arms", "both", arms=100),
    LoadCase("200 experiments", "both", experiments=200, warm_up=40),
    LoadCase("2,000 experiments", "both", experiments=2_000, warm_up=40),
    LoadCase("5 segments", "both", segments=5),
    LoadCase("50 segments", "both", segments=50),
]


def main(
    database: Annotated[str, typer.Option(help="An empty database; else a new SQLite file.")] = "",
    only: Annotated[str, typer.Option(help="`rates`, `growth`, `scale`, or parts of titles.")] = "",
    seconds: Annotated[int, typer.Option(min=1, max=60, help="The length of a run.")] = 2,
    turns: Annotated[int, typer.Option(min=1, max=20, help="Runs of each server, a case.")] = 3,
    against: Annotated[str, typer.Option(help="A commit whose rates are taken in turn.")] = "",
    its_database: Annotated[str, typer.Option(help="Like --database, for that commit.")] = "",
    quick: Annotated[bool, typer.Option(help="Only check that it all runs.")] = False,
) -> None:
    if not shutil.which("wrk"):
        raise SystemExit("this benchmark needs wrk")
    with tempfile.TemporaryDirectory() as folder, echo_server() as echo_url:
        length = (1, 1) if quick else (seconds, turns)
        start = partial(start_rig, database or f"sqlite:///{folder}/load.db", echo_url, *length)
        if only in ("", "growth"):
            _growth(start, 2_000 if quick else 200_000)
        if only in ("", "scale"):
            _scale(start, SIZES[-1:] if quick else SIZES, 1_000 if quick else 20_000)
        cases = CASES[-2:] if quick else CASES
        if chosen := [case for case in cases if only == "rates" or _is_named(case, only)]:
            other = None
            if against:
                (source := Path(folder, "source")).mkdir()
                extract(against, source)
                url = its_database or f"sqlite:///{folder}/other.db"
                other = partial(start_rig, url, echo_url, *length, source)
            _rates(start, chosen, other)


def _is_named(case: LoadCase, only: str) -> bool:
    return any(part in case.title for part in only.split(","))


def _rates(start: StartRig, cases: list[LoadCase], start_other: StartRig | None) -> None:
    against = " Other version: of the echo | µs | Over its rate |" if start_other else ""
    print(f"| Case | Routes | Items a second | Of the echo | p99, ms | µs an item |{against}")
    with start() as rig, start_other() if start_other else nullcontext() as other:
        for case in cases:
            each = [one.runs(case, Traffic(one.admin, case)) for one in (rig, other) if one]
            turns = list(islice(zip(*each, strict=True), rig.turns))
            got, *theirs = (Measured.median(own) for own in zip(*turns, strict=True))
            row = f"| {case.title} | {case.routes} | {got.items_a_second:,.0f} | {got.of_echo:.2f}"
            row += f" | {got.p99_seconds * 1e3:.0f} | {got.microseconds:.0f} |"
            for old in theirs:
                ratio = median(ours.items_a_second / its.items_a_second for ours, its in turns)
                row += f" {old.of_echo:.2f} | {old.microseconds:.0f} | {ratio:.2f} |"
            print(row, flush=True)
        print(f"Resident memory at the end: {rig.megabytes():.0f} MB")


def _scale(start: StartRig, cases: list[LoadCase], decisions: int) -> None:
    """Each case gets a new server, and one caller sends its traffic in batches."""
    print("| Case | A decision and its outcome, µs | A report, ms | Peak MB |")
    for case in cases:
        with start() as rig:
            traffic, started = Traffic(rig.admin, case), time.monotonic()
            traffic.play(decisions)
            each = (time.monotonic() - started) / decisions
            times = f"{each * 1e6:,.0f} | {rig.report_seconds(traffic.names[0]) * 1e3:.0f}"
            print(f"| {case.title} | {times} | {rig.megabytes('VmHWM'):.0f} |", flush=True)


def _growth(start: StartRig, small: int) -> None:
    """One experiment with `small` settled decisions, and then with ten times as many."""
    case = LoadCase("growth", "both")
    with start() as rig:
        traffic = Traffic(rig.admin, case)
    print("| Decisions | Of the echo | Start-up | Report | Resident MB, as they were added |")
    for size, added in ((small, small), (10 * small, 9 * small)):
        with start() as rig:
            traffic.admin, memory = rig.admin, []
            for _ in range(4):
                for _ in range(10):
                    traffic.play(added // 40)
                memory.append(f"{rig.megabytes():.0f}")
        with start() as rig:
            traffic.admin = rig.admin
            times = (
                f"{rig.start_seconds:.2f} s | {rig.report_seconds(traffic.names[0]) * 1e3:.1f} ms"
            )
            ratio = rig.measure(case, traffic).of_echo
        print(f"| {size:,} | {ratio:.2f} | {times} | {', '.join(memory)} |", flush=True)


if __name__ == "__main__":
    typer.run(main)

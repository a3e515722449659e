"""`python -m benchmarks.upgrade`. It needs Linux, git's history and PostgreSQL."""

import shutil
import sys
import tempfile
from itertools import islice
from pathlib import Path
from typing import Annotated, Literal

import typer

from benchmarks.upgrade import answers, filling
from benchmarks.upgrade.databases import empty_database
from benchmarks.upgrade.servers import kill_halfway, serving
from tests.support.clock import Clock
from tests.support.source import ROOT, extract, find_commit

RELEASE = "319a736"

_MIGRATIONS = "migrations/longarm_migrations/versions/*.py"
_MOST_SHOWN = 20


def main(
    decisions: Annotated[int, typer.Option(min=1_000)] = 1_000_000,
    only: Annotated[Literal["sqlite", "postgresql"] | None, typer.Option()] = None,
    keep: Annotated[
        Path | None, typer.Option(help="Keep the filled databases here, and use those that are.")
    ] = None,
    quick: Annotated[bool, typer.Option(help="Only check that it all runs.")] = False,
) -> None:
    """Fill databases with the release's code, and check that today's opens them whole."""
    decisions = 2_000 if quick else decisions
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        source = _extract_release(scratch / "release")
        has_upgrade = _migrations(ROOT) != _migrations(source)
        if not has_upgrade:
            print("The format is still the release's, so there is no upgrade to kill.")
        print("| Database | Decisions | Start | Seconds | Peak, MB | Stored before and after, MB |")
        print("|---|--:|---|--:|--:|--:|", flush=True)
        for kind in [only] if only else ["sqlite", "postgresql"]:
            folder = (keep or scratch) / f"{RELEASE}-{kind}-{decisions}"
            if not answers.is_recorded(folder):
                _fill(kind, folder, decisions, source, Clock(scratch))
            for killed in [False, True] if has_upgrade else [False]:
                for row in _upgrade(kind, folder, scratch, killed):
                    print(f"| {kind} | {decisions:,} | {row} |", flush=True)
    print("The exports, counts, keys and open decisions are the release's.")


def _extract_release(folder: Path) -> Path:
    commit = find_commit(RELEASE) or sys.exit(f"this benchmark needs the commit {RELEASE}")
    folder.mkdir()
    extract(commit, folder)
    return folder


def _migrations(source: Path) -> set[str]:
    return {file.name for file in source.glob(_MIGRATIONS)}


def _fill(kind: str, folder: Path, decisions: int, source: Path, clock: Clock) -> None:
    print(f"Filling {folder.name}", file=sys.stderr)
    shutil.rmtree(folder, ignore_errors=True)  # what an interrupted fill has left
    folder.mkdir(parents=True)
    with empty_database(kind) as database:
        with serving(database.url, clock, source) as release:
            keys = filling.make_keys(release.admin)
            open_requests = filling.fill(release.admin, clock, decisions)
            said = answers.record(release.admin, folder, keys, open_requests)
        database.save(folder / "database")
    answers.save(folder, said | {"stopped_at": clock.time()})


def _upgrade(kind: str, folder: Path, scratch: Path, killed: bool) -> list[str]:
    """Upgrade a copy and return rows of the table, or exit if any of its data has changed."""
    then = answers.load(folder)
    # The clock goes back to the end of the fill, so that its open decisions are still open.
    clock = Clock(scratch, then["stopped_at"])
    with empty_database(kind) as database:
        database.load(folder / "database")
        before, title = database.megabytes(), "the first"
        if killed:
            title = f"after a kill at {kill_halfway(database.url, clock):.0%}"
        with serving(database.url, clock) as first:
            stored = f"{before:,.0f}, {database.megabytes():,.0f}"
            if found := list(islice(answers.changes(first.admin, folder, then), _MOST_SHOWN)):
                sys.exit("\n".join([f"Unlike the release, on {kind} ({title}):", *found]))
        rows = [f"{title} | {first.seconds:.1f} | {first.peak_megabytes:.0f} | {stored}"]
        if not killed:
            with serving(database.url, clock) as second:
                rows.append(f"the second | {second.seconds:.1f} | {second.peak_megabytes:.0f} |")
    return rows


if __name__ == "__main__":
    typer.run(main)

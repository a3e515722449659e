"""Writes a release's folder, from the packages that this process imports."""

import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.compatibility import database, typescript
from tests.compatibility.record import (
    features,
    learning,
    lifecycle,
    outcomes,
    private_context,
    questions,
    sdk_stores,
    unfinished,
)
from tests.compatibility.releases import ADMIN_KEY, RELEASED, Release, migration_digests
from tests.compatibility.surfaces import commands, metrics, python_sdk
from tests.compatibility.transcript import Player
from tests.support.api import serving
from tests.support.clock import Clock
from tests.support.postgres import Postgres, find_binaries
from tests.support.stored import trust_the_clock


def record(commit, source, version):
    with tempfile.TemporaryDirectory() as temporary:
        scratch, package = Path(temporary), Path(source, "clients", "typescript")
        release = Release(scratch / version)
        release.folder.mkdir()
        stopped_at = _record_data(release, scratch, package)
        _record_postgresql_schema(release)
        release.write("python.json", python_sdk.describe())
        release.write("commands.json", commands.describe())
        typescript.declare(package, release.folder / "typescript")
        facts = {"commit": commit, "stopped_at": stopped_at, "migrations": migration_digests()}
        release.write("release.json", facts)
        shutil.copytree(release.folder, RELEASED / version)


def _record_data(release, scratch, package):
    clock, path = Clock(scratch), scratch / "filled.db"
    with serving(f"sqlite:///{path}", admin_key=ADMIN_KEY, clock=clock) as api:
        schema = api.ok("GET", "/openapi.json")
        release.write("openapi.json.xz", schema)
        release.write("metrics.json", metrics.describe(api))
        learning.check_every_kind_is_covered(schema)

        learning.fill_early(api)
        known = lifecycle.fill_early(api)
        features.fill_early(api)
        known |= outcomes.fill_early(api)
        clock.move(3 * 86_400)
        trust_the_clock(api.database_url)
        learning.fill_late(api)
        known |= lifecycle.fill_late(api) | features.fill_late(api)
        outcomes.fill_late(api, known)
        release.write("sdk_stores.json", sdk_stores.fill(api, clock, package, scratch))
        known |= private_context.fill_server(api)
        release.write("context_stores.json", private_context.fill_stores(api, package, scratch))
        known |= unfinished.fill_and_kill(api)
    stopped_at = clock.time()

    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        known["jobs"] = unfinished.check_and_list_jobs(connection, stopped_at)
        connection.execute("VACUUM")
    release.write("database.sqlite.xz", path.read_bytes())

    reopened = f"sqlite:///{scratch / 'reopened.db'}"
    database.load(release, reopened)
    with serving(reopened, admin_key=ADMIN_KEY, clock=clock) as api:
        release.write("transcript.json.xz", questions.ask_all(Player(api, clock), known))
    return stopped_at


def _record_postgresql_schema(release):
    with Postgres() as postgres, serving(url := postgres.new_database()):
        command = [find_binaries() / "pg_dump", "--schema-only", "--no-owner", url]
        dump = subprocess.check_output(command, text=True)
    of_the_session = ("--", "\\", "SET ", "SELECT ")
    lines = [line for line in dump.splitlines() if line and not line.startswith(of_the_session)]
    release.write("postgresql.sql", "\n".join([*lines, ""]).encode())


if __name__ == "__main__":
    record(*sys.argv[1:])

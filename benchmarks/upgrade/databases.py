"""Scratch databases of each kind, which can be saved to a file and made again from it."""

import sqlite3
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import psycopg

from tests.support.postgres import Postgres, find_binaries


class Database(Protocol):
    @property
    def url(self) -> str: ...

    def save(self, file: Path) -> None: ...

    def load(self, file: Path) -> None: ...

    def megabytes(self) -> float: ...


def empty_database(kind: str) -> AbstractContextManager[Database]:
    return {"sqlite": _empty_sqlite, "postgresql": _empty_postgresql}[kind]()


@dataclass(frozen=True)
class _Sqlite:
    path: Path

    @property
    def url(self) -> str:
        return f"sqlite:///{self.path}"

    def save(self, file: Path) -> None:
        _copy_sqlite(self.path, file)

    def load(self, file: Path) -> None:
        _copy_sqlite(file, self.path)

    def megabytes(self) -> float:
        return sum(file.stat().st_size for file in self.path.parent.iterdir()) / 1e6


def _copy_sqlite(source: Path, target: Path) -> None:
    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
        old.backup(new)


@contextmanager
def _empty_sqlite() -> Iterator[Database]:
    with tempfile.TemporaryDirectory() as folder:
        yield _Sqlite(Path(folder, "longarm.db"))


@dataclass(frozen=True)
class _Postgresql:
    url: str
    binaries: Path

    def save(self, file: Path) -> None:
        self._run("pg_dump", "--format=custom", "--compress=1", f"--file={file}")

    def load(self, file: Path) -> None:
        self._run("pg_restore", "--no-owner", "--exit-on-error", str(file))
        # A database in real use has statistics, and no bulk load that is still to be written out.
        with psycopg.connect(self.url, autocommit=True) as connection:
            connection.execute("VACUUM ANALYZE")
            connection.execute("CHECKPOINT")

    def megabytes(self) -> float:
        with psycopg.connect(self.url) as connection:
            [(size,)] = connection.execute("SELECT pg_database_size(current_database())")
        return float(size) / 1e6

    def _run(self, program: str, *arguments: str) -> None:
        subprocess.run([self.binaries / program, f"--dbname={self.url}", *arguments], check=True)


@contextmanager
def _empty_postgresql() -> Iterator[Database]:
    if not (binaries := find_binaries()):
        raise SystemExit("this benchmark needs PostgreSQL, or --only sqlite")
    with Postgres() as server:
        yield _Postgresql(server.new_database(), binaries)

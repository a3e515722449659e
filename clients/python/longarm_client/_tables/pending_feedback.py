"""Keeps a table's checked rows in a temporary database until they are sent.

Identical rows are told apart by numbering them. That needs the rows grouped by owner, which SQLite
does on disk. A row's owner is the subject or the decision that it names.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from itertools import groupby, repeat
from operator import itemgetter
from typing import Any, Self, TypeAlias

FeedbackRow: TypeAlias = tuple[Any, ...]
"""A row's number, owner, time and event key, followed by its values.

The event key is the row's id. Without an id column, it is a digest of the row's other cells.
"""


class PendingFeedback:
    def __init__(self, value_count: int) -> None:
        # With no name, SQLite keeps it in a file that is deleted even if the process is killed.
        self._database = sqlite3.connect("", check_same_thread=False)
        self._values = [f"value{at}" for at in range(value_count)]
        self._database.execute("PRAGMA journal_mode = OFF")
        columns = ", ".join(["row INTEGER PRIMARY KEY", "owner", "at", "event_key", *self._values])
        self._database.execute(f"CREATE TABLE reports ({columns})")
        self.count = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        self._database.close()
        if isinstance(error, sqlite3.OperationalError):
            raise OSError(f"cannot keep the rows in a temporary file: {error}") from error

    def add(self, reports: Sequence[FeedbackRow]) -> None:
        places = ", ".join(repeat("?", 4 + len(self._values)))
        self._database.executemany(f"INSERT INTO reports VALUES ({places})", reports)
        self.count += len(reports)

    def finish(self) -> None:
        """Finds the owners that have several rows. Call this after the last `add`."""
        self._database.execute("CREATE TABLE several (owner PRIMARY KEY) WITHOUT ROWID")
        self._database.execute(
            "INSERT INTO several SELECT owner FROM reports GROUP BY owner HAVING count(*) > 1"
        )

    def contradiction(self) -> tuple[int, int] | None:
        """The first and last of some rows that share an owner and an event key but not their
        values.
        """
        differ = " OR ".join(f"min({value}) <> max({value})" for value in self._values)
        found: tuple[int, int] | None = self._database.execute(
            "SELECT min(row), max(row) FROM reports WHERE owner IN several "
            f"GROUP BY owner, event_key HAVING {differ} LIMIT 1"
        ).fetchone()
        return found

    def by_owner(self) -> Iterator[list[FeedbackRow]]:
        """The rows of each subject or decision, the earliest first."""
        # Single rows keep the table's order. That is often the order of the server's log, in which
        # the server is fastest.
        for report in self._database.execute("SELECT * FROM reports WHERE owner NOT IN several"):
            yield [report]
        rest = self._database.execute(
            "SELECT * FROM reports WHERE owner IN several ORDER BY owner, at, row"
        )
        for _, reports in groupby(rest, itemgetter(1)):
            yield list(reports)

"""A table's reports between their check and their sending, in a temporary database.

Rows that look alike are told apart by counting them, which must not take memory for each row.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from itertools import groupby, repeat
from operator import itemgetter
from typing import Any, Self, TypeAlias

FeedbackRow: TypeAlias = tuple[Any, ...]
"""The row's number, owner it is, its time, its event_key, and then its values.

The event_key is the row's id or, without one, a digest of its other cells.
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
        """Once all are added."""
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
        """The reports of each subject or decision, the earliest first."""
        # The server is quickest in the order of its log, which a table often has.
        for report in self._database.execute("SELECT * FROM reports WHERE owner NOT IN several"):
            yield [report]
        rest = self._database.execute(
            "SELECT * FROM reports WHERE owner IN several ORDER BY owner, at, row"
        )
        for _, reports in groupby(rest, itemgetter(1)):
            yield list(reports)

"""What the queries need from a database, beyond what SQLAlchemy makes the same on both.

Every request runs these few statements, so each dialect writes them in its own fastest way. A
statement on a log names that log in plain parameters, so that a distributed database can route it.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, NewType

from sqlalchemy import Column, Connection, Table

from longarm.common.logs import Log

DatabaseRow = Sequence[Any]


@dataclass(frozen=True, eq=False)
class Lookup:
    """A query of one log's rows by one more key.

    In its SQL, `{log}` stands for the condition on the log, and `{key}` for what follows the key's
    column. Each table that is read has its own `{log}`, and all come before the one `{key}`.
    """

    sql: str
    key: Column[Any]
    one_by_one: bool = False
    """Whether the query must run once for each key, as a `LIMIT` needs. PostgreSQL runs every query
    that way. `{key}` is then just the value, except in the `sql` of a look-up with `through`.
    """
    through: str = ""
    """An inner query that runs once for each key. Its results replace the keys in `sql`."""

    @cached_property
    def logs(self) -> int:
        return (self.sql + self.through).count("{log}")


@dataclass(frozen=True, eq=False)
class Upsert:
    """Inserts rows with these `fields`, or replaces the rows whose primary key exists.

    If the table is keyed by a log, `fields` leaves out those two columns, and each write supplies
    them.
    """

    table: Table
    fields: Sequence[str]
    all_new: bool = False
    """Whether all the rows are known to be new, which spares PostgreSQL a search for each."""
    is_large: bool = False
    """Whether a row often has many kilobytes."""

    @property
    def has_log(self) -> bool:
        return "generation" in self.table.c

    def sql(self, source: str) -> str:
        key = self.table.primary_key.columns.keys()
        fields = [*(Log._fields if self.has_log else ()), *self.fields]
        updates = ", ".join(f"{name} = excluded.{name}" for name in fields if name not in key)
        insert = f"INSERT INTO {self.table.name} ({', '.join(fields)}) {source}"
        replace = f" ON CONFLICT ({', '.join(key)}) DO UPDATE SET {updates}"
        return insert if self.all_new else insert + replace


Write = tuple[Upsert, Log | None, Sequence[DatabaseRow]]


class Locked(NamedTuple):
    experiment_id: int
    revision: int
    schema: str
    """The revision of the latest migration that has been applied."""


class Transaction(ABC):
    """One transaction. Each dialect has a subclass."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    @abstractmethod
    def begin_reading(self) -> None:
        """Every query from here on sees the database as it was at one moment."""

    @abstractmethod
    def begin_writing(self) -> None: ...

    def commit(self) -> None:
        self.connection.commit()

    @abstractmethod
    def lock_schema(self) -> None:
        """Hold off other migrations until this transaction ends."""

    def close_to_others(self, tables: Collection[str]) -> None:  # noqa: B027 - a file has no roles
        """Revoke the rights that other roles were granted on new tables by default."""

    def spread_tables(self) -> None:  # noqa: B027 - a file has no nodes
        """Distribute the tables over the nodes, if the database is a cluster."""

    def overwrite_deleted(self) -> bool:
        """Purge old versions of rows from the files. Returns False if a reader still needs them.

        Call this instead of `begin_reading`. PostgreSQL leaves the work to its own vacuuming.
        """
        return True

    @abstractmethod
    def lock_experiments(self, names: Collection[str], ids: Collection[int]) -> list[Locked]:
        """Lock the experiments that exist, in the order of their ids so that writers cannot
        deadlock.
        """

    @abstractmethod
    def look_up(self, lookup: Lookup, log: Log, keys: Collection[Any]) -> Sequence[DatabaseRow]:
        """The rows of all the keys."""

    @abstractmethod
    def write(self, *writes: Write) -> None:
        """Run the writes. No two of them may be for the same row."""

    @abstractmethod
    def insert_if_new(self, table: Table, values: dict[str, Any]) -> int | None:
        """The new row's id, or None where a unique column already has that value."""


WriteTransaction = NewType("WriteTransaction", Transaction)
"""The type that a function takes if it changes rows. A task gets one only after its checks pass."""

"""What the queries need from a database, beyond what SQLAlchemy makes the same on both.

Every request runs these few statements, so each dialect spells them in its own fastest way. One on
a log names that log as plain parameters, so that a distributed database can route it.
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
    """It runs once for each key, since it has a `LIMIT`. Then `{key}` is only the value."""
    through: str = ""
    """A query that runs one by one. The values that it finds take the keys' place in `sql`."""

    @cached_property
    def logs(self) -> int:
        return (self.sql + self.through).count("{log}")


@dataclass(frozen=True, eq=False)
class Upsert:
    """Inserts rows of these `fields`, or replaces those whose primary key exists.

    Where the table has a log's two columns, they are left out here and come with each write.
    """

    table: Table
    fields: Sequence[str]
    all_new: bool = False
    """No row exists yet, which spares PostgreSQL a search for each."""
    is_large: bool = False
    """A row often has many kilobytes."""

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
    """The version of the tables."""


class Transaction(ABC):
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
        """Take back the rights that other roles got on new tables by default."""

    def spread_tables(self) -> None:  # noqa: B027 - a file has no nodes
        """Over the nodes, where the database is a cluster."""

    def overwrite_deleted(self) -> bool:
        """Rid the files of the old versions of rows. False where a reader still needs them.

        It is called in place of `begin_reading`. PostgreSQL leaves this to its own vacuuming.
        """
        return True

    @abstractmethod
    def lock_experiments(self, names: Collection[str], ids: Collection[int]) -> list[Locked]:
        """Lock those that exist, in id order, so that two writers never wait for each other."""

    @abstractmethod
    def look_up(self, lookup: Lookup, log: Log, keys: Collection[Any]) -> Sequence[DatabaseRow]:
        """The rows of all the keys."""

    @abstractmethod
    def write(self, *writes: Write) -> None:
        """No two are of the same row."""

    @abstractmethod
    def insert_if_new(self, table: Table, values: dict[str, Any]) -> int | None:
        """The new row's id, or None where a unique column already has that value."""


WriteTransaction = NewType("WriteTransaction", Transaction)
"""What a function asks for if it changes rows. A task has one only once its checks have passed."""

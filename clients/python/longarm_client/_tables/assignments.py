"""The columns that `assign` adds.

Payloads can bring new columns, so the full set is known only once every row has its answer.
"""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from longarm_client._tables.spool import Spool

DECISION_COLUMNS: dict[str, type] = {
    "arm": str,
    "decision_id": str,
    "probability": float,
    "holdout": bool,
}
_WHOLE_PAYLOAD = "payload"


class ColumnKind:
    """Finds one type for all of a column's JSON values. Mixed or nested values become text."""

    def __init__(self, *kinds: type) -> None:
        self._kinds = set(kinds)

    def see(self, values: Collection[Any]) -> None:
        self._kinds |= (kinds := set(map(type, values)) - {type(None)})
        if int in kinds and any(type(one) is int and abs(one) >= 2**63 for one in values):
            self._kinds.add(str)

    @property
    def type(self) -> type:
        if self._kinds in ({bool}, {int}):
            return next(iter(self._kinds))
        return float if self._kinds and self._kinds <= {int, float} else str

    def converted(self, values: Sequence[Any]) -> Sequence[Any]:
        if self._kinds <= {self.type}:
            return values
        convert = float if self.type is float else as_cell_text
        return [None if one is None else convert(one) for one in values]


def as_cell_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


class ColumnsChangedError(Exception):
    """A payload has added a column, or changed a column's type, since reading began."""


class Assignments:
    """The server's answers. They can be read while they arrive, and again from the start."""

    def __init__(
        self,
        arriving: Iterator[Sequence[dict[str, Any]]],
        spool: Spool[dict[str, list[Any]]],
        taken: Collection[str],
    ) -> None:
        """`taken` are the names of the table's own columns."""
        self.new = self.repeated = 0
        self._arriving, self._spool, self._taken = arriving, spool, taken
        self._payload_kinds: dict[str, ColumnKind] = {}
        self._rows: Iterator[tuple[Any, ...]] = iter(())

    def receive(self) -> bool:
        """Waits for the next batch of answers. Returns False if all have arrived."""
        if (answers := next(self._arriving, None)) is None:
            return False
        columns = {name: [one[name] for one in answers] for name in DECISION_COLUMNS}
        payloads = self.expect([one["payload"] for one in answers])
        self._spool.add(columns | {f".{key}": values for key, values in payloads.items()})
        repeated = sum([one["repeated"] for one in answers])
        self.new, self.repeated = self.new + len(answers) - repeated, self.repeated + repeated
        return True

    def expect(self, payloads: Sequence[Any]) -> dict[str, list[Any]]:
        """Adds a column for each key of these payloads, and returns each key's values."""
        objects = [
            one if type(one) is dict else {} if one is None else {_WHOLE_PAYLOAD: one}
            for one in payloads
        ]
        columns = {key: [one.get(key) for one in objects] for key in set[str]().union(*objects)}
        for key, values in columns.items():
            self._payload_kinds.setdefault(key, ColumnKind()).see(values)
        return columns

    def start_reading(self) -> dict[str, ColumnKind]:
        """Starts at the first row, and returns the new columns in order.

        A payload's key gets a prefix if the table already has a column of that name.
        """
        kinds = {name: ColumnKind(kind) for name, kind in DECISION_COLUMNS.items()}
        for key, kind in sorted(self._payload_kinds.items()):
            name = key
            while not name or _is_among(name, [*self._taken, *kinds]):
                name = f"{_WHOLE_PAYLOAD}_{name}"
            kinds[name] = kind
        self._rows = self._all_rows(self._payload_types())
        return kinds

    def take(self, count: int) -> list[Sequence[Any]]:
        """The next rows, as columns."""
        empty: list[Sequence[Any]] = [()] * (len(DECISION_COLUMNS) + len(self._payload_kinds))
        return list(zip(*islice(self._rows, count), strict=True)) or empty

    def _payload_types(self) -> dict[str, type]:
        return {key: kind.type for key, kind in self._payload_kinds.items()}

    def _all_rows(self, types: dict[str, type]) -> Iterator[tuple[Any, ...]]:
        keys = [*DECISION_COLUMNS, *(f".{key}" for key in sorted(types))]
        for columns in self._spool:
            nothing = [None] * len(columns["arm"])
            yield from zip(*(columns.get(key, nothing) for key in keys), strict=True)
            if self.receive() and self._payload_types() != types:
                raise ColumnsChangedError


def _is_among(name: str, names: Iterable[str]) -> bool:
    """Most databases ignore a column's case."""
    return name.casefold() in map(str.casefold, names)

"""Puts the rows of an export into the order in which their learner took them.

An export lists decisions in the order in which they settled. A learner that follows drift took each
delivery in the order of its decisions instead (see `deliveries.py`), so an import does that too.
"""

from collections.abc import Iterable, Sequence

from msgspec import structs

from longarm.decisions.model import Decision
from longarm.decisions.readers.deliveries import Deliveries, Stretch
from longarm.decisions.readers.entries import Entries
from longarm.history.imports.entries import ImportReader
from longarm.history.imports.model import ImportedRow


class LearningOrder:
    """Reorders the rows of one import. A row that names no delivery keeps its place."""

    def __init__(self, reader: ImportReader, last_draw: int) -> None:
        self._reader = reader
        self._deliveries = Deliveries(last_draw)
        self._held: dict[int, ImportedRow] = {}
        """The rows that are held back, by the `id` of the decision that stands for each."""

    @property
    def last_draw(self) -> int:
        return self._deliveries.last_draw

    @property
    def first_held(self) -> ImportedRow | None:
        """All rows before this one have been returned, and none after it."""
        return next(iter(self._held.values()), None)

    def add(self, rows: Sequence[ImportedRow]) -> Sequence[ImportedRow]:
        """Return the rows that are ready to be learned."""
        if not (self._held or any(row.learned and row.learned.delivery for row in rows)):
            return rows
        decisions = [self._as_delivered(row) for row in rows]
        self._held.update(zip(map(id, decisions), rows, strict=True))
        return self._rows(self._deliveries.add(Entries(decisions)))

    def release(self) -> Sequence[ImportedRow]:
        return self._rows(self._deliveries.release())

    def _as_delivered(self, row: ImportedRow) -> Decision:
        decision = self._reader.decision(row)
        if not (learned := row.learned):
            return decision
        return structs.replace(
            decision,
            serial=learned.serial,
            choice=structs.replace(decision.choice, draw=learned.draw),
            received=structs.replace(decision.received, delivery=learned.delivery),
        )

    def _rows(self, stretches: Iterable[Stretch]) -> list[ImportedRow]:
        rows = []
        for entries, is_timed in stretches:
            for decision in entries.decisions:
                row = self._held.pop(id(decision))
                if row.learned and not is_timed:
                    learned = row.learned.model_copy(update={"in_order": False})
                    row = row.model_copy(update={"learned": learned})
                rows.append(row)
        return rows

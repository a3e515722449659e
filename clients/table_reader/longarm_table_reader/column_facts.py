"""Properties of a whole column, such as its type and its decimal mark."""

import json
import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from longarm_table_reader.column_type import ColumnType
from longarm_table_reader.layout import Layout
from longarm_table_reader.numbers import DecimalMark, readings
from longarm_table_reader.source import SourceFile

_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?")


@dataclass
class ColumnFacts:
    """Each property is found on first use, by reading as much of the file as it takes."""

    source: SourceFile
    layout: Layout
    decimal: DecimalMark | None
    columns: Sequence[str]
    outcomes: Sequence[str] = ()
    """A row that is empty in one of these columns is ignored when the types are inferred."""
    typed: Sequence[str] | None = None
    """The columns whose types are needed. None means all of them."""
    marks: dict[str, str | None] = field(default_factory=dict)
    currencies: dict[str, str] = field(default_factory=dict)

    def decimal_mark(self, column: str) -> str | None:
        """The decimal mark of the first number in the column that is not ambiguous."""
        if column not in self.marks and not self.decimal:
            with closing(self.layout.blocks(self.columns)) as blocks:
                cells = (cell for _, block in blocks for cell in block[column])
                found = (readings(cell_text(cell)) for cell in cells if isinstance(cell, str))
                self.marks[column] = next((min(each) for each in found if len(each) == 1), None)
        return self.decimal or self.marks[column]

    @cached_property
    def usual_mark(self) -> str | None:
        """The format's usual decimal mark, or None if a number near the top has the other mark."""
        usual = self.layout.usual_decimal_mark()
        with closing(self.layout.blocks(self.columns)) as blocks:
            _, block = next(blocks)
        texts = {cell for cells in block.values() for cell in cells if isinstance(cell, str)}
        found = (readings(cell_text(text)) for text in texts)
        return None if any(each and usual not in each for each in found) else usual

    def note_quoted_numbers(self, column: str, cells: Iterable[Any]) -> None:
        """Warns of numbers stored as text. In a format with types, they are not converted."""
        if any(type(cell) is str and _NUMBER.fullmatch(cell) for cell in cells):
            self.source.note(f"column {column!r} has numbers as text, which count as categories")

    @cached_property
    def types(self) -> dict[str, ColumnType]:
        types = {column: ColumnType() for column in self.typed or self.columns}
        for rows, block in self.layout.blocks(self.columns):
            places: Sequence[int] = range(len(rows))
            for column in self.outcomes:
                places = [at for at in places if cell_text(block[column][at])]
            for column, type_ in types.items():
                if type_.could_change(map(cell_text, set(cells := block[column]))):
                    for at in places:
                        type_.see(rows[at], cell_text(cells[at]))
        return types


def cell_text(cell: Any) -> str:
    if not isinstance(cell, str):
        return "" if cell is None else json.dumps(cell)
    # An arm's name must match even if it is padded, or has decomposed accents as on a Mac.
    return unicodedata.normalize("NFC", cell.strip("\0").strip())

"""Detects rows of totals, as at the end of a report. Read as data, they would count twice."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from longarm_table_reader.column_facts import cell_text
from longarm_table_reader.errors import quoted
from longarm_table_reader.row import FileRow

_WORDS = "total[es]?|totaal|totalt|sum|summe|gesamt(?:summe|ergebnis)?|ergebnis|total général"
STARTS_LIKE_A_TOTAL = re.compile(rf"\s*(?:grand |sub-?)?(?:{_WORDS})", re.IGNORECASE)
_TOTAL = re.compile(rf"{STARTS_LIKE_A_TOTAL.pattern}\s*(?::.*)?", re.IGNORECASE)

_ROUNDING = 0.005
"""A report rounds each row to the cent, but computes its total from the unrounded values."""


def is_total(label: str) -> bool:
    return bool(_TOTAL.fullmatch(label))


def refusal(label: str) -> str:
    row = quoted(label) if label else "it"
    return f"{row} looks like a row of totals; delete it, or move it among the others if it is data"


@dataclass
class _Sums:
    values: list[float]
    terms: int = 0
    """The number of added rows that were not all zeros."""

    def add(self, numbers: Sequence[float]) -> None:
        self.values = [total + one for total, one in zip(self.values, numbers, strict=True)]
        self.terms += any(numbers)

    def come_to(self, numbers: Sequence[float]) -> bool:
        # A single column can add up by coincidence far more easily than two, so it needs more rows.
        if self.terms < (2 if len(numbers) > 1 else 3) or not any(numbers):
            return False
        return all(
            abs(total - one) <= (0 if total.is_integer() else self._slack(one))
            for total, one in zip(self.values, numbers, strict=True)
        )

    def _slack(self, number: float) -> float:
        return min(_ROUNDING * self.terms, abs(number) / 100)


def without_sums(
    rows: Iterable[FileRow], label: str, columns: Sequence[str], known: Collection[str]
) -> Iterator[FileRow]:
    """Yields the rows, and then raises an error if one of them is the sum of others.

    With one column, only the first and the last row are suspected. With several, so is any row that
    sums the rows above it. A row is not suspected if its value in the `label` column occurs in
    another row or in `known`.
    """
    above, below_first = _Sums([0.0] * len(columns)), _Sums([0.0] * len(columns))
    first: tuple[FileRow, list[float]] | None = None
    suspects: list[FileRow] = []
    labels: Counter[str] = Counter()
    for row in rows:
        yield row
        if any(map(row.is_blank, columns)):
            continue
        numbers = [row.number(column) for column in columns]
        labels[name := cell_text(row.cells[label])] += 1
        if len(columns) == 1:
            suspects.clear()
        if labels[name] == 1 and name not in known and above.come_to(numbers):
            suspects.append(row)
        above.add(numbers)
        if first:
            below_first.add(numbers)
        first = first or (row, numbers)
    if first and cell_text(first[0].cells[label]) not in known and below_first.come_to(first[1]):
        suspects.insert(0, first[0])
    for row in suspects:
        if labels[name := cell_text(row.cells[label])] == 1:
            raise row.error(None, refusal(name))

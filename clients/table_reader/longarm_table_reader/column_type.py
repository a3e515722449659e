"""The one type of a column whose cells are text. It is known only once all have been seen."""

import re
from collections.abc import Iterable
from typing import Literal

from longarm_table_reader.numbers import currency, readings

Kind = Literal["whole", "number", "truth", "text"]

_SPREADSHEET_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!")
NO_NUMBER = frozenset(["na", "n/a", "nan", "null", "none", "?", "-", *_SPREADSHEET_ERRORS])
"""Among numbers, these mean that one is missing."""

# A postcode, an id too long for a number, or a product code: programs write 2E+05 or 2.0E5.
_CODE = re.compile(r"0[0-9]+|[0-9]{16,}|[0-9]+E[0-9]+")
_VERSION = re.compile(r"([0-9]+\.[0-9]*[1-9])0*")
_INFINITE = re.compile(r"[+-]?inf(inity)?")
_PLAIN_WHOLES = re.compile(r"(?:-?(?:0|[1-9][0-9]{0,14})\n)*+")
_PLAIN_NUMBERS = re.compile(r"(?:-?(?:0|[1-9][0-9]{0,14})(?:[.,][0-9]+)?\n)*+")
_REMEMBERED = 1_000


class ColumnType:
    def __init__(self) -> None:
        self.reason: tuple[int, str] | None = None
        """The first row that makes it text, and its cell."""
        self.has_numbers = self._has_truths = self._has_fractions = False
        self._seen: set[str] = set()
        self._versions: dict[str, str] = {}
        self._currency = ""

    @property
    def kind(self) -> Kind:
        if self.reason or self.has_numbers == self._has_truths:
            return "text"
        return "truth" if self._has_truths else "number" if self._has_fractions else "whole"

    def could_change(self, texts: Iterable[str]) -> bool:
        """A quick test, which spares most of a long column a look at each cell."""
        if self.reason or not (new := set(texts) - self._seen - {""}):
            return False
        takes_any = self._has_fractions and len(self._versions) >= _REMEMBERED
        plain, joined = _PLAIN_NUMBERS if takes_any else _PLAIN_WHOLES, "\n".join(new) + "\n"
        return not (self.has_numbers and joined.count("\n") == len(new) and plain.fullmatch(joined))

    def see(self, row: int, text: str) -> None:
        if not text or text in self._seen or (lowered := text.lower()) in NO_NUMBER:
            return
        if len(self._seen) < _REMEMBERED:
            self._seen.add(text)
        if lowered in ("true", "false"):
            self._has_truths = True
        elif _INFINITE.fullmatch(lowered) or (readings(text) and not self._is_code(text)):
            self.has_numbers = True
            self._has_fractions |= not all(map(_is_whole, readings(text).values()))
        else:
            self.reason = self.reason or (row, text)

    def _is_code(self, text: str) -> bool:
        """Or else as a number it would be mixed up with another: 1.10 with 1.1, or $5 with €5."""
        if sign := currency(text):
            self._currency = self._currency or sign
            return sign != self._currency
        if (version := _VERSION.fullmatch(text)) and len(self._versions) < _REMEMBERED:
            return self._versions.setdefault(version[1], text) != text
        return bool(_CODE.fullmatch(text))


def _is_whole(number: float) -> bool:
    """A larger integer would be taken for an id."""
    return number.is_integer() and abs(number) <= 1e15

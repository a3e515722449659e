"""Infers the type of a column of text cells. It is final only after every cell has been seen."""

import re
from collections.abc import Iterable
from typing import Literal

from longarm_table_reader.numbers import currency, readings

Kind = Literal["whole", "number", "truth", "text"]

_SPREADSHEET_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!")
NO_NUMBER = frozenset(["na", "n/a", "nan", "null", "none", "?", "-", *_SPREADSHEET_ERRORS])
"""In a column of numbers, these texts mean that the value is missing."""

# Digits that are a code and not a quantity: a postcode, a very long id, or a product code such as
# 12E4. Programs write scientific notation differently, as 2E+05 or 2.0E5.
_CODE = re.compile(r"0[0-9]+|[0-9]{16,}|[0-9]+E[0-9]+")
_VERSION = re.compile(r"([0-9]+\.[0-9]*[1-9])0*")
_INFINITE = re.compile(r"[+-]?inf(inity)?")
_PLAIN_WHOLES = re.compile(r"(?:-?(?:0|[1-9][0-9]{0,14})\n)*+")
_PLAIN_NUMBERS = re.compile(r"(?:-?(?:0|[1-9][0-9]{0,14})(?:[.,][0-9]+)?\n)*+")
_REMEMBERED = 1_000


class ColumnType:
    def __init__(self) -> None:
        self.reason: tuple[int, str] | None = None
        """The number and the cell of the first row that makes this a column of text."""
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
        """A fast test for whether these cells might change the type. If not, they are skipped."""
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
        """Whether the text is a code, or would lose its identity as a number.

        The version 1.10 would be confused with 1.1, and $5 with €5.
        """
        if sign := currency(text):
            self._currency = self._currency or sign
            return sign != self._currency
        if (version := _VERSION.fullmatch(text)) and len(self._versions) < _REMEMBERED:
            return self._versions.setdefault(version[1], text) != text
        return bool(_CODE.fullmatch(text))


def _is_whole(number: float) -> bool:
    """An integer above 1e15 would be taken for an id, so such a number stays a float."""
    return number.is_integer() and abs(number) <= 1e15

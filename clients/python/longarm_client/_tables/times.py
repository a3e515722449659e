"""Reads a column of times, in the forms that warehouses and spreadsheets write."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, tzinfo
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from longarm_client._errors import invalid
from longarm_client._tables.cells import shown
from longarm_client._tables.table import CellError, InputTable

_SINCE_1970 = re.compile(r"([0-9]{10})(?:\.([0-9]+)|((?:[0-9]{3}){0,3}))")
"""A Unix time in seconds, or milli-, micro- or nanoseconds. From 2001 on, its length tells which.
"""
_START = datetime(1970, 1, 1, tzinfo=UTC)
_LONGEST_DATE = len("2026-01-31")
_CLOCKS_DIFFER_SECONDS = 300

ONLY_DATES = "without a time of day, nothing says whether it came before that day's exposure"


class TimeReader:
    def __init__(self, timezone: str | None, time_format: str | None) -> None:
        self._zone, self._format = _zone(timezone), time_format
        self.has_time_of_day = False
        """Whether any cell had a time of day. If so, a bare date means midnight."""

    def seconds(self, table: InputTable, cells: Sequence[Any]) -> Sequence[float | None]:
        """The times as seconds since 1970, with None for an empty cell."""
        latest = datetime.now(UTC).timestamp() + _CLOCKS_DIFFER_SECONDS
        if not self._format and (usual := _iso_seconds(cells, latest)):
            self.has_time_of_day = True
            return usual
        found: list[float | None] = []
        for place, cell in enumerate(cells):
            try:
                time = self._parse(cell)
            except ValueError:
                other = f"for another form, give {table.option('time_format')}"
                expected = f"such as 2026-01-31T09:00:00Z; {other}"
                expected = f"in the form {self._format!r}" if self._format else expected
                raise CellError(place, f"{shown(cell)} is not a time {expected}") from None
            if time and not time.tzinfo:
                if not self._zone:
                    remedy = f"give {table.option('timezone')}, such as UTC or Europe/Berlin"
                    cause = f"it has no time zone; {remedy}" if self.has_time_of_day else ONLY_DATES
                    raise CellError(place, cause)
                time = time.replace(tzinfo=self._zone)
            seconds = time.timestamp() if time else None
            if seconds is not None and not 0 <= seconds <= latest:
                when = "before 1970" if seconds < 0 else "in the future; check its time zone"
                raise CellError(place, f"{shown(cell)} is {when}")
            found.append(seconds)
        return found

    def _parse(self, cell: Any) -> datetime | None:
        if isinstance(cell, datetime):
            self.has_time_of_day = True
            return cell
        if cell is None or not (text := str(cell).strip()):
            return None
        if self._format and not isinstance(cell, date):
            self.has_time_of_day |= bool(re.search("%[HIXc]", self._format))
            return datetime.strptime(text, self._format)  # noqa: DTZ007
        if "-" not in text and (digits := _SINCE_1970.fullmatch(text)):
            self.has_time_of_day = True
            return datetime.fromtimestamp(float(f"{digits[1]}.{digits[2] or digits[3]}"), UTC)
        self.has_time_of_day |= len(text) > _LONGEST_DATE
        return datetime.fromisoformat(text.upper().replace(" UTC", "Z"))


def _iso_seconds(cells: Sequence[Any], latest: float) -> list[float] | None:
    """A fast path. It returns None unless every cell is a valid ISO 8601 time with a zone."""
    try:
        seconds = [(datetime.fromisoformat(cell) - _START).total_seconds() for cell in cells]
    except (TypeError, ValueError):
        return None
    return seconds if min(seconds) >= 0 and max(seconds) <= latest else None


def _zone(name: str | None) -> tzinfo | None:
    if name is None:
        return None
    try:
        return UTC if name.upper() == "UTC" else ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise invalid(f"there is no time zone named {name!r}; one is Europe/Berlin") from None

"""Searching a long list by name, and showing it a page at a time."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Annotated, Generic, Self, TypeVar

from fastapi import Query

T = TypeVar("T")

PageNumber = Annotated[int, Query(ge=1)]


@dataclass(frozen=True)
class Listing(Generic[T]):
    rows: list[T]
    find: str
    found: int
    page: int
    pages: int

    @classmethod
    def of(
        cls, rows: Iterable[T], name: Callable[[T], str], find: str, page: int, size: int
    ) -> Self:
        found = [row for row in rows if find.strip().casefold() in name(row).casefold()]
        pages = max(math.ceil(len(found) / size), 1)
        page = min(page, pages)
        return cls(found[(page - 1) * size : page * size], find, len(found), page, pages)

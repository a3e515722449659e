"""Any JSON as a row of hashed features.

A feature's key has its field in the upper half, such as `.user.country`, and below that its part,
such as `DE` or a position in a list. The parts of one field are taken to matter about equally.
The lowest bits hold its kind, and whether it is the arm's.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np

from longarm.learners.auto.arrays import TINY, Array, Indices, empty, no_indices

MAX_VALUES = 1_024
"""Of one context or arm, besides its vectors."""
MAX_VECTOR_NUMBERS = 4_096
"""In all its vectors together."""
LEADING_NUMBERS = 32
"""Of a vector. These count as numbers, and the rest as sparse features."""

NUMBER, CATEGORY, SPARSE, KIND = 0, 1, 2, 3
OF_ARM = 4
_PART_BITS, FIELD_SHIFT = 3, 32
_LONGEST_WORD = 64
_NUMBER_TYPES = frozenset([int, float])
_WORDS = re.compile(r"\w+")


class Row(NamedTuple):
    keys: Indices
    values: Array


NO_FEATURES = Row(no_indices(), empty())


@dataclass(slots=True)
class Document:
    side: int
    found: dict[int, float] = field(default_factory=dict)
    vectors: dict[str, Array] = field(default_factory=dict)
    is_cut_short: bool = False


@lru_cache(maxsize=4_096)
def field_key(path: str, kind: int, side: int) -> int:
    return _hash(f"{side}{kind}{path}") >> 1 << FIELD_SHIFT | side | kind


@lru_cache(maxsize=4_096, typed=True)
def category_key(path: str, value: object, kind: int, side: int) -> int:
    return field_key(path, kind, side) | text_part(str(value))


def text_part(text: str) -> int:
    return _hash(text) >> _PART_BITS << _PART_BITS


@lru_cache(maxsize=64)
def position_keys(path: str, length: int, side: int) -> Indices:
    positions = np.arange(length)
    leading, rest = (field_key(path + "#", kind, side) for kind in (NUMBER, SPARSE))
    keys: Indices = np.where(positions < LEADING_NUMBERS, leading, rest) | positions << _PART_BITS
    return keys


def _hash(text: str) -> int:
    return crc32(text.encode(errors="replace"))


def read(json: Any, side: int) -> Document:
    """Reads the shallowest values first."""
    document, room = Document(side), MAX_VECTOR_NUMBERS
    found = document.found
    waiting: list[tuple[str, Any]] = [("", json)] if json else []
    for path, value in waiting:
        kind = type(value)
        if kind is float or kind is int:
            found[field_key(path, NUMBER, side)] = value
            if kind is int:  # It may be a code, like a store's, as well as an amount.
                found[category_key(path, value, SPARSE, side)] = 1
        elif kind is str and (" " in value or len(value) > _LONGEST_WORD):
            found[field_key(path, CATEGORY, side) | text_part(value)] = 1
            for word in _WORDS.findall(value.casefold()):
                found[field_key(path + " ", CATEGORY, side) | text_part(word)] = 1
        elif kind is str or kind is bool or value is None:
            found[category_key(path, value, CATEGORY, side)] = 1
        elif kind is dict:
            waiting += [(f"{path}.{key}", item) for key, item in value.items()]
        elif not _NUMBER_TYPES.issuperset(map(type, value)) or path in document.vectors:
            waiting += [(path, item) for item in value]
        elif value:
            document.is_cut_short |= len(value) > room
            document.vectors[path] = np.array(value[:room], float)
            room -= len(document.vectors[path])
    document.is_cut_short |= len(found) > MAX_VALUES
    return document


def row_of(document: Document) -> Row:
    count = min(len(document.found), MAX_VALUES)
    keys = np.fromiter(document.found, np.int64, count)
    values = np.fromiter(document.found.values(), float, count)
    if not document.vectors:
        return Row(keys, values)
    rows = [Row(keys, values)]
    for path, vector in document.vectors.items():
        if len(vector) > LEADING_NUMBERS:
            # The rest is scaled by the vector itself: there is no room for a scale a position.
            rest = (vector[LEADING_NUMBERS:] - vector.mean()) / (vector.std() + TINY)
            vector = np.concatenate([vector[:LEADING_NUMBERS], rest])
        rows.append(Row(position_keys(path, len(vector), document.side), vector))
    return joined(rows)


def matches(context: Document, arm: Document) -> Row:
    """The dot product of each vector of the context with each of the arm's of the same length."""
    products = {
        field_key(f"{path}*{other}", NUMBER, OF_ARM): ours @ theirs
        for path, ours in context.vectors.items()
        for other, theirs in arm.vectors.items()
        if len(ours) == len(theirs)
    }
    return Row(np.array(list(products), np.int64), np.array(list(products.values())))


def joined(rows: Sequence[Row]) -> Row:
    return Row(np.concatenate([row.keys for row in rows]), np.concatenate([r.values for r in rows]))


def read_played(context: Any, features: Any) -> tuple[Row, float]:
    """The row of one arm in one context, and a fingerprint of the arm's own features."""
    if not features:
        return row_of(read(context, 0)) if context else NO_FEATURES, 0.0
    ours, theirs = read(context, 0), read(features, OF_ARM)
    own = row_of(theirs)
    return joined([row_of(ours), matches(ours, theirs), own]), float(own.keys @ own.values)

"""Turns any JSON into a row of hashed features.

A feature's 64-bit key has three parts. The upper half hashes its field, such as `.user.country`.
The bits below hash its part, such as `DE` or a position in a list. The lowest three bits hold its
kind, and whether it belongs to the arm. The parts of one field share a prior variance.
"""

import re
from array import array
from collections.abc import Mapping, Sequence
from functools import lru_cache
from operator import attrgetter
from struct import pack
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from msgspec import Struct

from longarm.learners.auto.arrays import TINY, Array, Indices
from longarm.learners.offers import Arm, Features

MAX_VALUES = 1_024
"""The most values that are read from one context or arm, not counting its vectors."""
MAX_VECTOR_NUMBERS = 4_096
"""The most numbers that are read from all the vectors of one context or arm."""
LEADING_NUMBERS = 32
"""This many positions of a vector count as numbers, and the rest as sparse features."""

NUMBER, CATEGORY, SPARSE, KIND = 0, 1, 2, 3
OF_ARM = 4
_PART_BITS, FIELD_SHIFT = 3, 32
_LONGEST_WORD = 64
_NUMBER_TYPES = frozenset([int, float])
_FLOAT = frozenset([float])
_features_of = attrgetter("features")
_WORDS = re.compile(r"\w+")


class FeatureRow(NamedTuple):
    """Keys and values, packed. Bytes are much faster to join and store than small arrays."""

    keys: bytes = b""
    values: bytes = b""

    @classmethod
    def of(cls, found: Mapping[int, float]) -> "FeatureRow":
        keys, values = pack(f"{len(found)}q", *found), pack(f"{len(found)}d", *found.values())
        return cls(keys[: 8 * MAX_VALUES], values[: 8 * MAX_VALUES])

    def arrays(self) -> tuple[Indices, Array]:
        return np.frombuffer(self.keys, np.int64), np.frombuffer(self.values)

    def followed_by(self, other: "FeatureRow") -> "FeatureRow":
        return FeatureRow(self.keys + other.keys, self.values + other.values)


EMPTY = FeatureRow()


class ParsedFeatures(Struct):
    row: FeatureRow
    vectors: dict[str, Array]
    is_cut_short: bool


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


def read(json: Any, side: int) -> ParsedFeatures:
    """Reads breadth first, so the limits cut off the deepest values. `side` is 0 or `OF_ARM`."""
    found: dict[int, float] = {}
    vectors: dict[str, Array] = {}
    room = MAX_VECTOR_NUMBERS
    waiting: list[tuple[str, Any]] = [("", json)] if json else []
    for path, value in waiting:
        kind = type(value)
        if kind is float or kind is int:
            found[field_key(path, NUMBER, side)] = value
            if kind is int:
                # An integer may be an amount or a code, such as a store's, so it counts as both.
                found[category_key(path, value, SPARSE, side)] = 1
        elif kind is str and (" " in value or len(value) > _LONGEST_WORD):
            found |= _text(path, value, side)
        elif kind is str or kind is bool or value is None:
            found[category_key(path, value, CATEGORY, side)] = 1
        elif kind is dict:
            waiting += [(f"{path}.{key}", item) for key, item in value.items()]
        elif not _NUMBER_TYPES.issuperset(map(type, value)) or path in vectors:
            waiting += [(path, item) for item in value]
        elif value:
            if room > 0:
                vectors[path] = np.array(value[:room], float)
            room -= len(value)
    row = _with_vectors(FeatureRow.of(found), vectors, side)
    return ParsedFeatures(row, vectors, room < 0 or len(found) > MAX_VALUES)


def _text(path: str, text: str, side: int) -> dict[int, float]:
    """Returns a category for the whole text, and one for each word."""
    whole, word = field_key(path, CATEGORY, side), field_key(path + " ", CATEGORY, side)
    words = (word | text_part(one) for one in _WORDS.findall(text.casefold()))
    return dict.fromkeys([whole | text_part(text), *words], 1)


def _with_vectors(row: FeatureRow, vectors: Mapping[str, Array], side: int) -> FeatureRow:
    for path, vector in vectors.items():
        keys = position_keys(path, len(vector), side)
        row = row.followed_by(FeatureRow(keys.tobytes(), _scaled(vector).tobytes()))
    return row


def _scaled(vector: Array) -> Array:
    """Standardises the later positions by the vector's own mean and deviation, since storing a
    scale for each position would take too much room."""
    if len(vector) <= LEADING_NUMBERS:
        return vector
    rest = (vector[LEADING_NUMBERS:] - vector.mean()) / (vector.std() + TINY)
    return np.concatenate([vector[:LEADING_NUMBERS], rest])


def read_arm(json: Features) -> ParsedFeatures:
    return read(json, OF_ARM)


def read_contexts(contexts: Sequence[Mapping[str, Any] | None]) -> list[FeatureRow]:
    """Reads each context as `read` does, with a fast path for flat contexts of floats."""
    rows = []
    for context in contexts:
        if not context:
            rows.append(EMPTY)
        elif _FLOAT.issuperset(map(type, values := context.values())) and (
            keys := _float_keys(tuple(context))
        ):
            rows.append(FeatureRow(keys, array("d", values).tobytes()))
        else:
            rows.append(read(context, 0).row)
    return rows


@lru_cache(maxsize=64)
def _float_keys(names: tuple[str, ...]) -> bytes | None:
    """Returns the packed keys, or None if two names collide or there are too many."""
    keys = read(dict.fromkeys(names, 0.0), 0).row.keys
    return keys if len(keys) == 8 * len(names) else None


def with_products(context: ParsedFeatures, arm: ParsedFeatures) -> FeatureRow:
    """Returns the context's row, plus the dot product of each pair of equally long vectors."""
    products = {
        field_key(f"{path}*{other}", NUMBER, OF_ARM): float(ours @ theirs)
        for path, ours in context.vectors.items()
        for other, theirs in arm.vectors.items()
        if len(ours) == len(theirs)
    }
    return context.row.followed_by(FeatureRow.of(products)) if products else context.row


def read_played(
    contexts: Sequence[Mapping[str, Any] | None], arms: Sequence[Arm]
) -> tuple[list[FeatureRow], list[FeatureRow]]:
    """Returns the rows of the contexts, and the rows of the arms that were played in them."""
    if not any(map(_features_of, arms)):
        blank = [EMPTY] * len(arms)
        return read_contexts(contexts) if any(contexts) else blank.copy(), blank
    own = [arm.read_by(read_arm) for arm in arms]
    pairs = zip(contexts, own, strict=True)
    rows = [with_products(read(context, 0), arm) if context else EMPTY for context, arm in pairs]
    return rows, [arm.row for arm in own]

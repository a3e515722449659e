"""Finds a column by its name, however that is spelled."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache


@lru_cache(maxsize=4096)
def _loose(name: str) -> str:
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold())


def _words(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", name).casefold().strip())


def positions(column: str, names: Sequence[str]) -> list[int]:
    """The indexes of the matching names. An exact match wins over one in another spelling."""
    exact = [index for index, name in enumerate(names) if name.strip() == column]
    return exact or [index for index, name in enumerate(names) if _loose(name) == _loose(column)]


def count_fitting(patterns: Iterable[str], names: Sequence[str]) -> int:
    """How many columns the patterns match. It stays fast for very wide tables."""
    present = set(map(_loose, names))
    return sum(
        len(matching(pattern, names)) if "*" in pattern else _loose(pattern) in present
        for pattern in patterns
    )


def matching(pattern: str, names: Sequence[str]) -> list[str]:
    """The column with this name or, if there is none, all that match with `*` as a wildcard.

    A separator in the pattern must match some separator in the name, or `y_*` would match `year`.
    """
    if named := positions(pattern, names):
        return [names[index] for index in named]
    shape = re.compile(".*".join(map(re.escape, _words(pattern).split("*"))), re.DOTALL)
    return [name for name in names if shape.fullmatch(_words(name))]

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
    """Where the column stands. Failing its exact name, case and word breaks are ignored."""
    exact = [index for index, name in enumerate(names) if name.strip() == column]
    return exact or [index for index, name in enumerate(names) if _loose(name) == _loose(column)]


def count_fitting(patterns: Iterable[str], names: Sequence[str]) -> int:
    """How many columns the patterns find, in a time that suits wide tables."""
    present = set(map(_loose, names))
    return sum(
        len(matching(pattern, names)) if "*" in pattern else _loose(pattern) in present
        for pattern in patterns
    )


def matching(pattern: str, names: Sequence[str]) -> list[str]:
    """The column of this name or, failing that, all that fit it with `*` as any text.

    Here a word break must be there, however it is written, or `y_*` would take in `year`.
    """
    if named := positions(pattern, names):
        return [names[index] for index in named]
    shape = re.compile(".*".join(map(re.escape, _words(pattern).split("*"))), re.DOTALL)
    return [name for name in names if shape.fullmatch(_words(name))]

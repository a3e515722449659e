"""Finds a column by its name, however that is spelled."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache


@lru_cache(maxsize=4096)
def _loose(name: str) -> str:
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold())


def positions(column: str, names: Sequence[str]) -> list[int]:
    """Where the column stands. Failing its exact name, case and word breaks are ignored."""
    exact = [index for index, name in enumerate(names) if name.strip() == column]
    return exact or [index for index, name in enumerate(names) if _loose(name) == _loose(column)]

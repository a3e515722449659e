"""Brings a stored state up to the version that this code writes."""

from collections.abc import Callable, Mapping
from typing import Any

Upgrades = Mapping[int, Callable[[Any], Any]]
"""By version, the function that turns a state of that version into one of the next."""


class UnknownVersionError(ValueError):
    def __init__(self, version: int) -> None:
        super().__init__(f"it is of version {version}, which this Longarm does not know")


def upgraded(state: Any, stored: int, current: int, upgrades: Upgrades) -> Any:
    for version in range(stored, current):
        if version not in upgrades:
            raise UnknownVersionError(stored)
        state = upgrades[version](state)
    if stored > current:
        raise UnknownVersionError(stored)
    return state

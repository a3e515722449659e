"""Longarm: a bandit service for outcomes that misbehave. `Bandit` is its core, with no server."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from longarm.bandit.api import Bandit

__all__ = ["Bandit"]


def __getattr__(name: str) -> Any:
    """Import lazily, since the `longarm` command must set numpy's threads before numpy
    is loaded.
    """
    if name != "Bandit":
        raise AttributeError(f"module 'longarm' has no attribute {name!r}")
    from longarm.bandit.api import Bandit

    return Bandit

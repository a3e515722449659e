"""How a scenario is played."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class RunSettings:
    rounds: int = 5_000
    seed: int = 0
    batch: int = 20
    """How many decisions are asked for at once, before any of their outcomes is reported."""
    delay: int = 0
    """How many further decisions are made before an outcome is reported."""
    lost: float = 0.0
    """The share of outcomes that are never reported."""
    privacy: Mapping[str, Any] | None = None
    """The experiment's `privacy`. With it, a `PrivateClient` plays."""

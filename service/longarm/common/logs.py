"""The key that every stored row of an experiment's log starts with."""

from typing import NamedTuple


class Log(NamedTuple):
    """One experiment's decisions between two resets."""

    experiment_id: int
    generation: int

"""What every stored row of an experiment is keyed by."""

from typing import NamedTuple


class Log(NamedTuple):
    """One experiment's decisions between two resets."""

    experiment_id: int
    generation: int

"""Experiments in memory, for the rules that need no server."""

from typing import get_args

from longarm import Bandit
from longarm.learners.registry import ServedSettings
from tests.support.seeds import shifted

ARMS_WITH_VECTORS = [
    {"name": "a", "features": [1, 0]},
    {"name": "b", "features": [0, 1]},
    {"name": "c", "features": [0.6, 0.6]},
]


def every_learner():
    """The settings of each served learner, in each of its tunings."""
    for settings in get_args(get_args(ServedSettings)[0]):
        kind = {"kind": settings.model_fields["kind"].default}
        if "tuning" in settings.model_fields:
            told = kind | {"horizon": 1000, "scale": 1}
            yield from (told | {"tuning": tuning} for tuning in ("practical", "theory"))
        else:
            yield kind


class Timed(Bandit):
    """A bandit whose time is its attribute `seconds`, which the test sets."""

    def __init__(self, **settings):
        self.seconds = 1.0
        super().__init__(clock=lambda: self.seconds, **settings)

    @property
    def experiment(self):
        return self._workspace.experiment

    def snapshot(self):
        self._workspace.begin(self._now())
        return self._workspace.snapshot()


def new_bandit(seed=0, **given):
    defaults = {"arms": ["a", "b"], "learner": {"kind": "uniform"}}
    return Timed(seed=shifted(seed), **defaults | given)

"""Experiments in memory, for the rules that need no server."""

from typing import get_args

from benchmarks.in_memory import InMemory
from longarm.decisions.lifecycle import FeedbackGiven
from longarm.decisions.model import OBJECTIVE
from longarm.learners.registry import ServedSettings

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


def new_experiment(**given):
    return InMemory({"arms": ["a", "b"], "learner": {"kind": "uniform"}} | given)


def given_feedback(value, **options):
    return FeedbackGiven({OBJECTIVE: value}, **options)

"""Experiments in memory, for the rules that need no server."""

from typing import get_args

from longarm.decisions.learning import Learning, Sources

from longarm.decisions.model import Log
from longarm.decisions.schemas import ActRequest
from longarm.experiments.model import Experiment
from longarm.experiments.settings import ExperimentSettings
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
    defaults = {"arms": ["a", "b"], "learner": {"kind": "uniform"}}
    settings = ExperimentSettings.model_validate(defaults | given)
    learning = Learning.start(settings, b"seed", Sources())
    return Experiment(Log(1, 1), "test", 0, b"seed", settings, learning)


def decide(experiment, now, **fields):
    request = ActRequest(experiment="test", **fields)
    arms = experiment.candidates.among(request.arms)
    return experiment.decide(request, arms, now, token=0, first=True)

"""An experiment as its routes show it."""

from datetime import datetime

from longarm.common.instants import to_datetime
from longarm.common.values import Answer
from longarm.experiments.jobs.model import Job
from longarm.experiments.model import Experiment
from longarm.experiments.settings import ExperimentSettings
from longarm.keys.model import Caller


class Description(ExperimentSettings):
    """An experiment's settings. Only an admin is shown the seed."""

    name: str
    created_at: datetime
    etag: str
    """A hash that changes with the settings. The `ETag` header has it too."""


class Changed(Description):
    job: Job | None
    """The rebuild, if the learner or the segments changed. Until it is done, the old ones are
    shown.
    """


class ExperimentPage(Answer):
    experiments: list[Description]
    next: str | None
    """Pass it as `after` to get the next page."""


def describe(experiment: Experiment, caller: Caller) -> Description:
    settings = dict(experiment.settings)
    if not caller.is_admin:
        settings["seed"] = None
    created_at = to_datetime(experiment.created_at)
    return Description.model_construct(
        name=experiment.name, created_at=created_at, etag=experiment.etag(), **settings
    )

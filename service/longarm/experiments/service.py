"""Creating, reading, changing, resetting and deleting experiments."""

import secrets
from datetime import datetime

from longarm.common.errors import ExperimentExistsError
from longarm.common.instants import to_datetime
from longarm.database.transaction import Transaction
from longarm.decisions.learning import Learning, Sources
from longarm.decisions.model import Log
from longarm.common.values import Answer
from longarm.experiments import repository as experiments
from longarm.experiments.jobs.model import Job, Rebuild
from longarm.experiments.model import Experiment
from longarm.experiments.patch import ExperimentPatch, differences, patched
from longarm.experiments.settings import ExperimentSettings
from longarm.history.deletion import repository as garbage
from longarm.history.rebuilds.service import enqueue
from longarm.keys.model import Caller
from longarm.learners.randomness import seed_from
from longarm.runtime.engine import Engine
from longarm.runtime.unit_of_work import UnitOfWork


class Description(ExperimentSettings):
    """An experiment's settings. Only an admin is shown the seed."""

    name: str
    created_at: datetime


class Changed(Description):
    job: Job | None
    """Where the learner was changed. Until this is done, the old one serves and is shown."""


class ExperimentPage(Answer):
    experiments: list[Description]
    next: str | None
    """Pass it as `after` to get the next page."""


def describe(experiment: Experiment, caller: Caller) -> Description:
    settings = dict(experiment.settings)
    if not caller.is_admin:
        settings["seed"] = None
    created_at = to_datetime(experiment.created_at)
    return Description.model_construct(name=experiment.name, created_at=created_at, **settings)


async def create(engine: Engine, name: str, settings: ExperimentSettings) -> bool:
    """False where it already exists, and was created with these settings."""

    def insert(work: UnitOfWork) -> bool:
        seed = secrets.token_bytes(32) if settings.seed is None else seed_from(settings.seed)
        id_ = experiments.insert(work.transaction, name, settings, seed, work.now)
        if id_ is None:
            if experiments.created_with(work.transaction, name) != settings:
                raise ExperimentExistsError(
                    f"{name!r} was created with other settings; change it with PATCH, or delete it"
                )
            return False
        learning = Learning.start(settings, seed, Sources())
        experiment = Experiment(Log(id_, 1), name, work.now, seed, settings, learning)
        work.admit(experiment)
        work.configure(experiment, settings, ["Created"])
        return True

    return await engine.write(name, insert)


async def snapshots(
    engine: Engine, caller: Caller, after: str, limit: int
) -> tuple[list[Experiment], str | None]:
    """A page of experiments by name, and where the next one starts."""

    def query(transaction: Transaction) -> tuple[list[Experiment], str | None]:
        names = experiments.names(transaction, after, limit + 1, caller.experiments)
        next_after = names[limit - 1] if len(names) > limit else None
        return experiments.by_names(transaction, names[:limit]), next_after

    return await engine.read(query)


async def list_page(engine: Engine, caller: Caller, after: str, limit: int) -> ExperimentPage:
    page, next_after = await snapshots(engine, caller, after, limit)
    return ExperimentPage(experiments=[describe(one, caller) for one in page], next=next_after)


async def change(engine: Engine, name: str, patch: ExperimentPatch) -> Job | None:
    """Apply a patch. A new learner needs a rebuild, whose job is returned."""

    def apply(work: UnitOfWork) -> Job | None:
        experiment = work.experiment(name)
        old = experiment.settings
        wanted = patched(old, patch)
        new = (
            wanted
            if wanted.learner == old.learner
            else patched(wanted, ExperimentPatch(learner=old.learner))
        )
        work.configure(experiment, new, differences(old, new))
        if new is wanted:
            return None
        [summary] = differences(new, wanted)
        return enqueue(work, experiment, Rebuild(learner=wanted.learner, summary=summary))

    return await engine.write(name, apply)


async def reset(engine: Engine, name: str) -> None:
    def apply(work: UnitOfWork) -> None:
        experiment = work.experiment(name)
        garbage.discard(work.transaction, experiment.log)
        experiment.reset()
        work.configure(experiment, experiment.settings, ["Reset"])

    await engine.write(name, apply)


async def delete(engine: Engine, name: str) -> None:
    def apply(work: UnitOfWork) -> None:
        experiment = work.experiment(name)
        garbage.discard(work.transaction, experiment.log)
        experiments.remove(work.transaction, experiment.log.experiment_id)
        work.dismiss(experiment)

    await engine.write(name, apply)

"""Importing history: start, send the rows, finish. Until the job is done, nothing counts."""

from longarm.common.errors import AlreadyImportedError, InvalidRequestError, NotFoundError
from longarm.common.logs import Log
from longarm.common.values import MAX_ARMS
from longarm.experiments import forgetting
from longarm.experiments.changes.model import Author
from longarm.experiments.jobs import repository as jobs
from longarm.experiments.jobs.model import Job, Rebuild
from longarm.experiments.model import Experiment
from longarm.experiments.store import Experiments
from longarm.history.imports import repository as imports
from longarm.history.imports.model import ImportedRows, check_importable, check_rows
from longarm.history.imports.repository import Import
from longarm.history.imports.schemas import ImportEnd, ImportStart, StartedImport
from longarm.keys.model import Caller
from longarm.learners.offers import Arm
from longarm.runtime.engine import Engine
from longarm.runtime.tasks import CheckedTask
from longarm.runtime.unit_of_work import UnitOfWork, View


async def start(engine: Engine, name: str, request: ImportStart) -> StartedImport:
    def check(view: View) -> StartedImport | None:
        experiment = view[Experiments].named(name)
        check_importable(experiment.settings)
        found = imports.by_digest(view.transaction, experiment.log, request.digest)
        earlier = found and StartedImport(id=found.id, job=_job_of(view, experiment.log, found))
        if earlier and earlier.job and earlier.job.status == "done":
            raise AlreadyImportedError(f"this file was already imported into {name!r}")
        return earlier

    def apply(work: UnitOfWork, earlier: StartedImport | None) -> StartedImport:
        log = work[Experiments].named(name).log
        if earlier and earlier.job:
            return earlier
        if earlier:
            imports.give_up(work.transaction, log, earlier.id)
        return StartedImport(id=imports.start(work.transaction, log, request.digest, work.now))

    return await engine.write(CheckedTask(name, check, apply))


async def add_rows(engine: Engine, name: str, import_id: int, request: ImportedRows) -> None:
    def check(view: View) -> Experiment:
        experiment = view[Experiments].named(name)
        if _find(view, experiment.log, import_id).job_id is not None:
            raise AlreadyImportedError("this import is already finished")
        check_rows(request.rows, experiment.settings)
        return experiment

    def apply(work: UnitOfWork, experiment: Experiment) -> None:
        imports.save_rows(work.transaction, experiment.log, import_id, request.rows)

    await engine.write(CheckedTask(name, check, apply))


async def finish(
    engine: Engine, caller: Caller, name: str, import_id: int, request: ImportEnd
) -> Job:
    def check(view: View) -> Job | list[Arm]:
        experiment = view[Experiments].named(name)
        log = experiment.log
        if job := _job_of(view, log, _find(view, log, import_id)):
            return job
        arrived = imports.count_rows(view.transaction, log, import_id)
        if arrived != request.rows:
            raise InvalidRequestError(f"rows: {arrived:,} arrived, not {request.rows:,}")
        arms = {arm.name: Arm(arm.name, arm.features) for arm in experiment.settings.arms}
        named = imports.unlisted_arms(view.transaction, log, import_id, MAX_ARMS + 1)
        if len(named) > MAX_ARMS:
            raise InvalidRequestError(f"rows that list no `arms` may name {MAX_ARMS:,} at most")
        return [*arms.values(), *(Arm(one) for one in named if one not in arms)]

    def apply(work: UnitOfWork, arms: Job | list[Arm]) -> Job:
        if isinstance(arms, Job):  # The import was finished before.
            return arms
        experiment, count = work[Experiments].named(name), request.rows
        plan = Rebuild(
            import_id=import_id,
            by=Author.of(caller),
            summary=f"Imported {count:,} outcome{'s' * (count > 1)}",
        )
        job = jobs.add(work.transaction, experiment.log, plan, work.now)
        imports.hand_to_job(work.transaction, experiment.log, import_id, job.id, count, arms)
        return job

    await forgetting.check(engine, caller, name, request.forget)
    return await engine.write(CheckedTask(name, check, apply))


def _find(view: View, log: Log, import_id: int) -> Import:
    if found := imports.by_id(view.transaction, log, import_id):
        return found
    raise NotFoundError(f"there is no import {import_id}; it may have been started again")


def _job_of(view: View, log: Log, import_: Import) -> Job | None:
    return jobs.get(view.transaction, log, import_.job_id) if import_.job_id else None

"""Importing history: start, send the rows, finish. Until the job is done, nothing counts."""

from pydantic import Field

from longarm.common.errors import AlreadyImportedError, InvalidRequestError, NotFoundError
from longarm.common.values import Name, Strict
from longarm.decisions.model import Log
from longarm.common.values import Answer
from longarm.experiments.jobs import repository as jobs
from longarm.experiments.jobs.model import Job, Rebuild
from longarm.history.imports import repository as imports
from longarm.history.imports.model import ImportedRows, check_importable, check_rows
from longarm.history.rebuilds.service import enqueue
from longarm.learners.base import Arm
from longarm.runtime.engine import Engine
from longarm.runtime.unit_of_work import UnitOfWork


class ImportStart(Strict):
    digest: Name
    """Stands for the file, such as its SHA-256. The same one is never imported twice."""


class StartedImport(Answer):
    id: int
    job: Job | None = None
    """Set where this file was sent before and is still being learned: only wait for the job."""


class ImportEnd(Strict):
    rows: int = Field(ge=1, lt=2**53)
    """How many rows were sent. If fewer arrived, nothing is imported."""


async def start(engine: Engine, name: str, request: ImportStart) -> StartedImport:
    def apply(work: UnitOfWork) -> StartedImport:
        experiment = work.experiment(name)
        check_importable(experiment.settings)
        if earlier := imports.by_digest(work.transaction, experiment.log, request.digest):
            if job := _job_of(work, experiment.log, earlier):
                if job.status == "done":
                    raise AlreadyImportedError(f"this file was already imported into {name!r}")
                return StartedImport(id=earlier.id, job=job)
            imports.give_up(work.transaction, earlier.id)
        id_ = imports.start(work.transaction, experiment.log, request.digest, work.now)
        return StartedImport(id=id_)

    return await engine.write(name, apply)


async def add_rows(engine: Engine, name: str, import_id: int, request: ImportedRows) -> None:
    def apply(work: UnitOfWork) -> None:
        experiment = work.experiment(name)
        if _find(work, experiment.log, import_id).job_id is not None:
            raise AlreadyImportedError("this import is already finished")
        check_rows(request.rows, experiment.settings)
        imports.save_rows(work.transaction, experiment.log, import_id, request.rows)

    await engine.write(name, apply)


async def finish(engine: Engine, name: str, import_id: int, request: ImportEnd) -> Job:
    def apply(work: UnitOfWork) -> Job:
        experiment, transaction = work.experiment(name), work.transaction
        if job := _job_of(work, experiment.log, _find(work, experiment.log, import_id)):
            return job
        arrived = imports.count_rows(transaction, experiment.log, import_id)
        if arrived != request.rows:
            raise InvalidRequestError(f"rows: {arrived:,} arrived, not {request.rows:,}")
        summary = f"Imported {arrived:,} outcome{'s' * (arrived > 1)}"
        plan = Rebuild(import_id=import_id, summary=summary)
        job = enqueue(work, experiment, plan)
        arms = [Arm(arm.name, arm.features) for arm in experiment.settings.arms]
        imports.hand_to_job(transaction, import_id, job.id, arrived, arms)
        return job

    return await engine.write(name, apply)


def _find(work: UnitOfWork, log: Log, import_id: int) -> imports.Import:
    if found := imports.by_id(work.transaction, log, import_id):
        return found
    raise NotFoundError(f"there is no import {import_id}; it may have been started again")


def _job_of(work: UnitOfWork, log: Log, import_: imports.Import) -> Job | None:
    return jobs.get(work.transaction, log.experiment_id, import_.job_id) if import_.job_id else None

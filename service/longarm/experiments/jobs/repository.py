"""Rebuild jobs. A process holds one by a lease, so another takes over if it dies."""

from typing import Any, NamedTuple

from sqlalchemy import func, insert, select, update

from longarm.common.instants import Instant, to_datetime
from longarm.database.tables import jobs
from longarm.database.transaction import Transaction
from longarm.decisions.model import Log
from longarm.experiments.jobs.model import Job, Rebuild


class Attempt(NamedTuple):
    """One process's turn at a job. Only the latest turn may change it."""

    job_id: int
    number: int
    log: Log
    rebuild: Rebuild


def add(transaction: Transaction, log: Log, rebuild: Rebuild, now: Instant) -> int:
    row = log._asdict() | {"created_at": now, "rebuild": rebuild.model_dump_json()}
    row |= {"status": "queued", "done": 0, "total": 0, "attempt": 0, "leased_until": 0}
    id_: int = transaction.connection.execute(insert(jobs).returning(jobs.c.id), row).scalar_one()
    return id_


def get(transaction: Transaction, experiment_id: int, job_id: int) -> Job | None:
    query = select(jobs).where(jobs.c.id == job_id, jobs.c.experiment_id == experiment_id)
    if (row := transaction.connection.execute(query).first()) is None:
        return None
    return Job(
        id=row.id,
        summary=Rebuild.model_validate_json(row.rebuild).summary,
        status=row.status,
        done=row.done,
        total=row.total,
        error=row.error,
        created_at=to_datetime(row.created_at),
    )


def waiting(transaction: Transaction, now: Instant) -> Attempt | None:
    """The last attempt at a job that nobody holds. An experiment's jobs run in turn."""
    firsts = select(func.min(jobs.c.id)).where(jobs.c.status.in_(("queued", "running")))
    query = select(jobs).where(jobs.c.id.in_(firsts.group_by(jobs.c.experiment_id)))
    query = query.where(jobs.c.leased_until < now).order_by(jobs.c.id).limit(1)
    if (row := transaction.connection.execute(query).first()) is None:
        return None
    log = Log(row.experiment_id, row.generation)
    return Attempt(row.id, row.attempt, log, Rebuild.model_validate_json(row.rebuild))


def take_over(transaction: Transaction, last: Attempt, until: Instant) -> Attempt | None:
    attempt = last._replace(number=last.number + 1)
    taken = change(transaction, last, status="running", attempt=attempt.number, leased_until=until)
    return attempt if taken else None


def change(transaction: Transaction, turn: Attempt, **columns: Any) -> bool:
    """False where the job has ended, or another process has taken it over."""
    ours = update(jobs).where(jobs.c.id == turn.job_id, jobs.c.attempt == turn.number)
    ours = ours.where(jobs.c.status.in_(("queued", "running")))
    return transaction.connection.execute(ours.values(columns)).rowcount == 1

"""Stores jobs. A process holds a job by a lease, so another takes over if that process dies."""

import json
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, delete, func, insert, select, tuple_, update

from longarm.common.instants import SECOND, Instant, to_datetime
from longarm.common.logs import Log
from longarm.database.tables import in_log, jobs
from longarm.database.transaction import Transaction, WriteTransaction
from longarm.experiments.jobs.model import Evaluate, Job, JobPlan, Rebuild
from longarm.experiments.repository import next_id

LEASE = 8 * SECOND

_UNFINISHED = jobs.c.status.in_(("queued", "running"))
_SHOWN = jobs.c["id", "kind", "plan", "result", "status", "done", "total", "error", "created_at"]


class Attempt(NamedTuple):
    """One process's turn at a job. Only the latest attempt may change the job."""

    log: Log
    job_id: int
    number: int
    plan: JobPlan
    stalls: int
    """How many attempts in a row, including this one, have saved no progress."""


def add(transaction: WriteTransaction, log: Log, plan: JobPlan, now: Instant) -> Job:
    row = log._asdict() | {"id": next_id(transaction, log.experiment_id), "created_at": now}
    row |= {"kind": plan.kind, "plan": plan.model_dump_json(), "status": "queued"}
    row |= {"done": 0, "total": 0, "attempt": 0, "leased_until": 0, "stalls": 0}
    return _job(transaction.connection.execute(insert(jobs).returning(*_SHOWN), row).one())


def get(transaction: Transaction, log: Log, job_id: int) -> Job | None:
    row = transaction.connection.execute(select(*_SHOWN).where(_one(log, job_id))).first()
    return None if row is None else _job(row)


def unfinished(transaction: Transaction, log: Log) -> list[Rebuild]:
    query = select(jobs.c.plan).where(in_log(jobs, log), _UNFINISHED, jobs.c.kind.is_(None))
    plans = transaction.connection.scalars(query.order_by(jobs.c.id))
    return [Rebuild.model_validate_json(text) for text in plans]


def newest(transaction: Transaction, log: Log, plan: type[JobPlan], limit: int) -> list[Job]:
    query = select(*_SHOWN).where(in_log(jobs, log), jobs.c.kind == plan.kind)
    rows = transaction.connection.execute(query.order_by(jobs.c.id.desc()).limit(limit))
    return list(map(_job, rows))


def remove_evaluations(transaction: WriteTransaction, log: Log, up_to: int) -> None:
    which = in_log(jobs, log), jobs.c.kind == Evaluate.kind, jobs.c.id <= up_to
    transaction.connection.execute(delete(jobs).where(*which))


def waiting(transaction: Transaction, now: Instant) -> Attempt | None:
    """The last attempt at the next job to run, among the jobs that no process holds.

    An experiment's jobs of one kind run in order. Across experiments, the job that has waited
    longest since its last turn goes first.
    """
    log = jobs.c.experiment_id, jobs.c.generation
    firsts = select(*log, func.min(jobs.c.id)).where(_UNFINISHED).group_by(*log, jobs.c.kind)
    # A lease that ends too far in the future was taken under a wrong clock.
    free = ~jobs.c.leased_until.between(now + 1, now + 2 * LEASE)
    query = select(*log, jobs.c.id, jobs.c.attempt, jobs.c.kind, jobs.c.plan, jobs.c.stalls)
    query = query.where(tuple_(*log, jobs.c.id).in_(firsts), free)
    query = query.order_by(jobs.c.leased_until, jobs.c.created_at)
    if (row := transaction.connection.execute(query.limit(1)).first()) is None:
        return None
    return Attempt(Log(*row[:2]), row.id, row.attempt, _plan(row), row.stalls or 0)


def take_over(transaction: WriteTransaction, last: Attempt, now: Instant) -> Attempt | None:
    attempt = last._replace(number=last.number + 1, stalls=last.stalls + 1)
    columns = {"status": "running", "attempt": attempt.number, "leased_until": now + LEASE}
    return attempt if change(transaction, last, stalls=attempt.stalls, **columns) else None


def saved_replay(transaction: Transaction, turn: Attempt) -> bytes | None:
    query = select(jobs.c.replay).where(_one(turn.log, turn.job_id))
    blob: bytes | None = transaction.connection.scalar(query)
    return blob


def change(transaction: WriteTransaction, turn: Attempt, **columns: Any) -> bool:
    """Update the job. Returns False if it has ended, or another process has taken it over."""
    ours = _one(turn.log, turn.job_id), jobs.c.attempt == turn.number, _UNFINISHED
    return transaction.connection.execute(update(jobs).where(*ours).values(columns)).rowcount == 1


def _one(log: Log, job_id: int) -> ColumnElement[bool]:
    return in_log(jobs, log) & (jobs.c.id == job_id)


def _plan(row: Any) -> JobPlan:
    return (Evaluate if row.kind == Evaluate.kind else Rebuild).model_validate_json(row.plan)


def _job(row: Any) -> Job:
    plan = _plan(row)
    return Job(
        id=row.id,
        summary=plan.summary,
        voided=plan.voided if isinstance(plan, Rebuild) else None,
        status=row.status,
        done=row.done,
        total=row.total,
        error=row.error,
        created_at=to_datetime(row.created_at),
        evaluation=row.result and json.loads(row.result),
    )

"""Starts rebuilds and voids."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

from longarm.common.errors import DecisionNotFoundError, InvalidRequestError
from longarm.common.instants import SECOND, Instant, from_datetime, to_datetime
from longarm.common.logs import Log
from longarm.database.transaction import Transaction
from longarm.decisions.ids import ids_of, parse_id
from longarm.decisions.storage.reading import StoredLog
from longarm.experiments import forgetting
from longarm.experiments import service as experiments
from longarm.experiments.changes.model import Author
from longarm.experiments.jobs import repository as jobs
from longarm.experiments.jobs.model import Job, Rebuild
from longarm.experiments.model import Experiment, Span
from longarm.experiments.service import on_experiment
from longarm.experiments.store import Experiments
from longarm.history.rebuilds import repository
from longarm.history.rebuilds.schemas import RebuildRequest, VoidRequest
from longarm.keys.model import Caller
from longarm.runtime.clock import clock
from longarm.runtime.engine import Engine
from longarm.runtime.tasks import CheckedTask
from longarm.runtime.unit_of_work import UnitOfWork, View

_MOST_BY_ID = 10_000
"""The serials of decisions that are voided by id are kept in the experiment's own row."""


async def rebuild(engine: Engine, caller: Caller, name: str, request: RebuildRequest) -> Job:
    def apply(work: UnitOfWork, experiment: Experiment) -> Job:
        plan = Rebuild(summary="Rebuilt the learner from the log", by=Author.of(caller))
        return jobs.add(work.transaction, experiment.log, plan, work.now)

    await forgetting.check(engine, caller, name, request.forget)
    return await engine.write(on_experiment(name, apply))


async def void(engine: Engine, caller: Caller, name: str, request: VoidRequest) -> Job:
    def plan(transaction: Transaction) -> tuple[Log, Rebuild]:
        experiment = experiments.load(transaction, caller, name)
        if request.start and request.end:
            return experiment.log, _of_period(transaction, experiment, request.start, request.end)
        return experiment.log, _of_decisions(transaction, experiment, request.decision_ids or [])

    def check(view: View) -> Experiment:
        if (experiment := view[Experiments].named(name)).log != log:
            raise InvalidRequestError("the experiment has just been reset, so nothing was voided")
        return experiment

    def apply(work: UnitOfWork, experiment: Experiment) -> Job:
        signed = planned.model_copy(update={"by": Author.of(caller)})
        return jobs.add(work.transaction, experiment.log, signed, work.now)

    log, planned = await engine.read(plan)
    await forgetting.check(engine, caller, name, request.forget)
    return await engine.write(CheckedTask(name, check, apply))


def _of_period(
    transaction: Transaction, experiment: Experiment, start: datetime, end: datetime
) -> Rebuild:
    # A span that reached into the future would go on voiding good outcomes, unnoticed.
    span = Span(from_datetime(start), min(from_datetime(end), _now(experiment)))
    if span.start >= span.end:
        raise InvalidRequestError.at(("start",), "it is in the future")
    times = (f"{to_datetime(instant):%Y-%m-%d %H:%M:%S}" for instant in span)
    summary = f"Voided the decisions made from {' to '.join(times)} UTC"
    return Rebuild(
        void=span, voided=repository.count(transaction, experiment.log, span), summary=summary
    )


def _now(experiment: Experiment) -> Instant:
    """Each decision of a batch adds a microsecond, so the newest may be ahead of the clock."""
    now = clock()
    return min(max(now, experiment.state.last_made_at), now + SECOND) + 1


def _of_decisions(transaction: Transaction, experiment: Experiment, ids: Sequence[str]) -> Rebuild:
    log, sources = StoredLog(transaction, experiment), experiment.sources
    serials = {one.serial for one in log.requests(ids)}
    for id_ in ids:
        with suppress(DecisionNotFoundError):
            serials.add(parse_id(id_)[2])
    left = sorted(serials)
    found: dict[str, tuple[int, Instant]] = {}
    while left and (page := log.page_of(left)):
        found |= {
            id_: (one.serial, one.made_at)
            for id_, one in zip(ids_of(experiment.log, page), page, strict=True)
        }
        left = [serial for serial in left if serial > page[-1].serial]
    for at, id_ in enumerate(ids):
        if id_ not in found:
            raise InvalidRequestError.at(
                ("decision_ids", at), "this experiment's log has no such decision"
            )
    new = sorted(
        serial
        for serial, made_at in map(found.__getitem__, set(ids))
        if not sources.is_void(made_at, serial)
    )
    if len(new) + len(sources.voided) > _MOST_BY_ID:
        raise InvalidRequestError.at(
            ("decision_ids",),
            f"at most {_MOST_BY_ID:,} of an experiment's can be voided by id; void a period",
        )
    summary = f"Voided {len(new):,} decision{'s' * (len(new) != 1)} by id"
    return Rebuild(void_serials=new, voided=len(new), summary=summary)

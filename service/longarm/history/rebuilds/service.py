"""Asking for a rebuild or a void."""

from longarm.common.errors import InvalidRequestError
from longarm.common.instants import from_datetime, to_datetime
from longarm.experiments import forgetting
from longarm.experiments.changes.model import Author
from longarm.experiments.jobs import repository as jobs
from longarm.experiments.jobs.model import Job, Rebuild
from longarm.experiments.model import Experiment, Span
from longarm.experiments.service import on_experiment
from longarm.experiments.store import Experiments
from longarm.history.rebuilds.schemas import RebuildRequest, VoidRequest
from longarm.keys.model import Caller
from longarm.runtime.engine import Engine
from longarm.runtime.tasks import Call
from longarm.runtime.unit_of_work import UnitOfWork, View


async def rebuild(engine: Engine, caller: Caller, name: str, request: RebuildRequest) -> Job:
    def apply(work: UnitOfWork, experiment: Experiment) -> Job:
        plan = Rebuild(summary="Rebuilt the learner from the log", by=Author.of(caller))
        return jobs.add(work.transaction, experiment.log, plan, work.now)

    await forgetting.check(engine, caller, name, request.forget)
    return await engine.write(on_experiment(name, apply))


async def void(engine: Engine, caller: Caller, name: str, request: VoidRequest) -> Job:
    start = from_datetime(request.start)

    def check(view: View) -> Experiment:
        experiment = view[Experiments].named(name)
        if start > view.now:
            raise InvalidRequestError("start: it is in the future")
        return experiment

    def apply(work: UnitOfWork, experiment: Experiment) -> Job:
        # A span that reached into the future would go on voiding good outcomes, unnoticed.
        span = Span(start, min(from_datetime(request.end), work.tick()))
        times = (f"{to_datetime(instant):%Y-%m-%d %H:%M:%S}" for instant in span)
        summary = f"Voided the decisions made from {' to '.join(times)} UTC"
        plan = Rebuild(void=span, summary=summary, by=Author.of(caller))
        return jobs.add(work.transaction, experiment.log, plan, work.now)

    await forgetting.check(engine, caller, name, request.forget)
    return await engine.write(Call(name, check, apply))

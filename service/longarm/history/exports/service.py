"""Reports, the record of changes, and the log."""

from collections.abc import AsyncIterator
from datetime import datetime
from functools import partial

from longarm.common.errors import NotFoundError
from longarm.common.instants import to_datetime
from longarm.decisions import repository as decisions
from longarm.common.values import Answer
from longarm.experiments.changes import repository as changes
from longarm.experiments.model import Experiment
from longarm.history.exports.model import Entry, decision_entry, imported_entry
from longarm.history.imports import repository as imports
from longarm.keys.model import Caller
from longarm.reports.report import Report, report
from longarm.reports.trends import History, history
from longarm.runtime.engine import Engine
from longarm.runtime.unit_of_work import clock

_CHUNK = 250


class Change(Answer):
    id: int
    at: datetime
    summary: str


class Changes(Answer):
    changes: list[Change]
    """The newest first. For older ones, pass the last `id` as `before`."""


def report_on(experiment: Experiment) -> Report:
    return report(experiment, clock())


async def get_report(engine: Engine, caller: Caller, name: str) -> Report:
    return report_on(await engine.snapshot(caller, name))


async def get_history(engine: Engine, caller: Caller, name: str) -> History:
    return history(await engine.snapshot(caller, name))


async def get_changes(
    engine: Engine, experiment: Experiment, before: int | None, limit: int
) -> Changes:
    id_ = experiment.log.experiment_id
    rows = await engine.read(lambda transaction: changes.newest(transaction, id_, before, limit))
    return Changes(changes=[Change(id=n, at=to_datetime(at), summary=s) for n, at, s in rows])


async def recent_entries(
    engine: Engine, caller: Caller, experiment: Experiment, limit: int
) -> list[Entry]:
    newest = await engine.read(partial(decisions.newest, log=experiment.log, limit=limit))
    return [decision_entry(decision, experiment, caller, clock()) for decision in newest]


async def entries(
    engine: Engine, caller: Caller, experiment: Experiment
) -> AsyncIterator[list[Entry]]:
    """The imported rows and then the decisions that `experiment` had, a chunk at a time."""
    log = experiment.log
    for import_id in experiment.learning.sources.imports:
        rows_after = partial(imports.rows_after, log=log, import_id=import_id, limit=_CHUNK)
        place = -1
        while rows := await engine.read(partial(rows_after, place=place)):
            yield [imported_entry(import_id, row) for row in rows]
            place = rows[-1].row

    end = experiment.traffic.last_made_at + 1
    made_from = partial(decisions.made_between, log=log, end=end, limit=_CHUNK)
    start = 0
    while chunk := await engine.read(partial(made_from, start=start)):
        now = clock()
        yield [decision_entry(decision, experiment, caller, now) for decision in chunk]
        start = chunk[-1].made_at + 1

    if (await engine.snapshot(caller, experiment.name)).log != log:
        raise NotFoundError("the experiment was reset while its log was being read")

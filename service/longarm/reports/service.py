"""Loads reports and histories. They come from running sums, so a long log costs no more."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from longarm.database.transaction import Transaction
from longarm.decisions.dropped import repository as drop_notices
from longarm.decisions.readers.learning import Learning
from longarm.decisions.storage.checkpoints import load_readers
from longarm.decisions.storage.reading import StoredLog
from longarm.experiments import service as experiments
from longarm.experiments.model import Experiment
from longarm.keys.model import Caller
from longarm.reports.explaining import explanation
from longarm.reports.report import reporter_for
from longarm.reports.schemas import Dates, Report
from longarm.reports.snapshot import Snapshot, readers_of
from longarm.reports.trends import History, trends
from longarm.runtime.clock import clock
from longarm.runtime.engine import Engine

T = TypeVar("T")


async def read(
    engine: Engine, caller: Caller, name: str, use: Callable[[Snapshot], T], explained: bool = False
) -> T:
    """Load a snapshot and pass it to `use`, off the event loop. With `explained`, the snapshot also
    says which context keys matter to the learner."""
    load = _explained if explained else _load_one
    return await engine.read(lambda transaction: use(load(transaction, caller, name)))


async def get_report(
    engine: Engine, caller: Caller, name: str, by: str | None, dates: Dates
) -> Report:
    def report(found: Snapshot) -> Report:
        return reporter_for(found, clock(), *dates.instants()).report(by)

    return await read(engine, caller, name, report, explained=True)


async def get_trends(engine: Engine, caller: Caller, name: str) -> History:
    return await read(engine, caller, name, lambda found: trends(found, clock()))


def _explained(transaction: Transaction, caller: Caller, name: str) -> Snapshot:
    found = _load_one(transaction, caller, name)
    if Learning not in found.readers:
        return found
    newest = StoredLog(transaction, found.experiment).newest
    return replace(found, explanation=explanation(found[Learning], newest))


def _load_one(transaction: Transaction, caller: Caller, name: str) -> Snapshot:
    return load_snapshots(transaction, [experiments.load(transaction, caller, name)])[0]


def load_snapshots(transaction: Transaction, page: Sequence[Experiment]) -> list[Snapshot]:
    found = []
    for experiment in page:
        own = load_readers(transaction, experiment, readers_of(experiment)).values()
        usable = {type(one.reader): one.reader for one in own if one.reader}
        broken = any(one.broken for one in own)
        dropped = drop_notices.total(transaction, experiment.log, experiment.sources.voids)
        found.append(Snapshot(experiment, usable, broken, dropped=dropped))
    return found

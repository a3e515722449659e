"""Reading what an experiment has shown. Its cost does not grow with the log."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from longarm.database.transaction import Transaction
from longarm.decisions import repository as decisions
from longarm.decisions.dropped import repository as drop_notices
from longarm.decisions.readers import repository as readers
from longarm.decisions.readers.learning import Learning
from longarm.decisions.readers.repository import Wanted
from longarm.experiments import service as experiments
from longarm.experiments.model import Experiment
from longarm.keys.model import Caller
from longarm.reports.report import Reporter
from longarm.reports.schemas import Report
from longarm.reports.snapshot import READERS, Snapshot
from longarm.reports.trends import History, trends
from longarm.runtime.clock import clock
from longarm.runtime.engine import Engine

T = TypeVar("T")

_FEW_REQUESTS, _MOST_REQUESTS = 8, 200
_MOST_ARMS = 2_000
"""Over all the requests that the learner is asked to explain."""


async def read(
    engine: Engine, caller: Caller, name: str, use: Callable[[Snapshot], T], explained: bool = False
) -> T:
    """`use` runs off the event loop. With `explained`, the learner says which keys matter."""
    load = _explained if explained else _load_one
    return await engine.read(lambda transaction: use(load(transaction, caller, name)))


async def get_report(engine: Engine, caller: Caller, name: str, by: str | None) -> Report:
    return await read(
        engine, caller, name, lambda found: Reporter(found, clock()).report(by), explained=True
    )


async def get_trends(engine: Engine, caller: Caller, name: str) -> History:
    return await read(engine, caller, name, trends)


def _explained(transaction: Transaction, caller: Caller, name: str) -> Snapshot:
    found = _load_one(transaction, caller, name)
    newest = partial(decisions.newest, transaction, found.experiment)
    offers = [one.choice.offer for one in newest(_FEW_REQUESTS)]
    if any(offer.context for offer in offers):
        limit = min(_MOST_REQUESTS, _MOST_ARMS // max(len(offer.arms) for offer in offers))
        if limit > _FEW_REQUESTS:
            offers = [one.choice.offer for one in newest(limit)]
    return replace(found, explanation=found[Learning].policy.learner.explain(offers))


def _load_one(transaction: Transaction, caller: Caller, name: str) -> Snapshot:
    return load_snapshots(transaction, [experiments.load(transaction, caller, name)])[0]


def load_snapshots(transaction: Transaction, page: Sequence[Experiment]) -> list[Snapshot]:
    wanted = [Wanted(one, kind, one.traffic.position) for one in page for kind in READERS]
    loaded, found = iter(readers.load(transaction, wanted)), []
    dropped = drop_notices.unvoided(transaction, page)
    for experiment in page:
        own = [next(loaded) for _ in READERS]
        usable = {type(one.reader): one.reader for one in own if one.reader}
        broken = any(one.broken for one in own)
        found.append(Snapshot(experiment, usable, broken, dropped=dropped.get(experiment.log, 0)))
    return found

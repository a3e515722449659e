"""Reading the log."""

from collections.abc import AsyncIterator
from functools import partial

from longarm.common.errors import NotFoundError
from longarm.decisions import repository as decisions
from longarm.experiments import service as experiments
from longarm.experiments.model import Experiment
from longarm.history.exports.model import Entry, decision_entry, imported_entry
from longarm.history.imports import repository as imports
from longarm.keys.model import Caller
from longarm.runtime.clock import clock
from longarm.runtime.engine import Engine

_IMPORTED_AT_ONCE = 1_000


async def recent_entries(
    engine: Engine, caller: Caller, experiment: Experiment, limit: int
) -> list[Entry]:
    newest = await engine.read(partial(decisions.newest, experiment=experiment, most=limit))
    return [decision_entry(decision, experiment, caller, clock()) for decision in newest]


async def entries(
    engine: Engine, caller: Caller, experiment: Experiment
) -> AsyncIterator[list[Entry]]:
    """The imported rows and then the decisions that `experiment` had, a chunk at a time."""
    log, limit = experiment.log, experiment.traffic.rows_at_once(_IMPORTED_AT_ONCE)
    for import_id in experiment.sources.imports:
        rows_after = partial(imports.rows_after, log=log, import_id=import_id, limit=limit)
        place = -1
        while rows := await engine.read(partial(rows_after, place=place)):
            yield [imported_entry(import_id, row) for row in rows]
            place = rows[-1].row

    chunk_from = partial(decisions.page_from, experiment=experiment)
    first = 0
    while chunk := await engine.read(partial(chunk_from, first=first)):
        now = clock()
        yield [decision_entry(decision, experiment, caller, now) for decision in chunk]
        first = chunk[-1].serial + 1

    if (await experiments.get(engine, caller, experiment.name)).log != log:
        raise NotFoundError("the experiment was reset while its log was being read")

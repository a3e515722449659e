"""Reads the log for exports and for the dashboard."""

import math
from collections.abc import AsyncIterator, Iterator
from datetime import datetime
from functools import partial
from itertools import count

from longarm.common.errors import NotFoundError
from longarm.common.instants import from_datetime
from longarm.database.pages import fitting
from longarm.database.transaction import Transaction
from longarm.decisions.model import Decision
from longarm.decisions.storage.reading import StoredLog
from longarm.experiments import service as experiments
from longarm.experiments.model import Experiment
from longarm.history.exports.model import ExportRow, export_decision, export_imported
from longarm.history.imports import repository as imports
from longarm.keys.model import Caller
from longarm.runtime.clock import clock
from longarm.runtime.engine import Engine

_MOST_ARM_BYTES = 1_000_000
"""Of the candidates of the rows that are written at once."""


async def recent_entries(
    engine: Engine, caller: Caller, experiment: Experiment, limit: int
) -> list[ExportRow]:
    newest = await engine.read(lambda transaction: StoredLog(transaction, experiment).newest(limit))
    return [export_decision(one, experiment, caller, clock()) for one in newest]


async def entries(
    engine: Engine,
    caller: Caller,
    experiment: Experiment,
    since: datetime | None = None,
    until: datetime | None = None,
) -> AsyncIterator[list[ExportRow]]:
    """Yield the imported rows and then the decisions that `experiment` had, a chunk at a time.

    Imported rows have no time, and count as older than any decision.
    """
    log = experiment.log
    import_ids, orders = experiment.sources.imports, count(1)
    for import_id in () if since else import_ids:
        rows_after = partial(imports.rows_after, log=log, import_id=import_id)
        place = -1
        while rows := await engine.read(partial(rows_after, place=place)):
            yield [export_imported(import_id, row, next(orders)) for row in rows]
            place = rows[-1].row

    imported = await engine.read(partial(imports.total_rows, log=log, import_ids=import_ids))

    def chunk_from(transaction: Transaction, first: int) -> list[Decision]:
        return StoredLog(transaction, experiment).page_from(first)

    # A serial is never below its decision's time.
    first = start = from_datetime(since) if since else 0
    end = from_datetime(until) if until else math.inf
    while chunk := await engine.read(partial(chunk_from, first=first)):
        now, wanted = clock(), [one for one in chunk if start <= one.made_at < end]
        for some in _by_exported_size(wanted):
            yield [export_decision(one, experiment, caller, now, imported) for one in some]
        first = chunk[-1].serial + 1

    if (await experiments.get(engine, caller, experiment.name)).log != log:
        raise NotFoundError("the experiment was reset while its log was being read")


def _by_exported_size(decisions: list[Decision]) -> Iterator[list[Decision]]:
    """Decisions share their stored candidates, but every exported row repeats them."""
    while decisions:
        count = fitting((one.candidates.arm_set.size for one in decisions), _MOST_ARM_BYTES)
        yield decisions[:count]
        decisions = decisions[count:]

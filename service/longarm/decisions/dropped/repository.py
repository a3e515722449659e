"""The notices in which SDKs have told of decisions that they dropped."""

from collections.abc import Iterable, Sequence

from sqlalchemy import func, select

from longarm.common.instants import Instant
from longarm.common.logs import Log
from longarm.database.tables import IN_LOG, drop_notices, in_log
from longarm.database.transaction import Lookup, Transaction, Upsert, WriteTransaction
from longarm.experiments.model import Experiment

_BY_ID = Lookup(f"SELECT id FROM drop_notices WHERE {IN_LOG} AND id = {{}}", drop_notices.c.id)
_TOTAL_SINCE = Lookup(
    "SELECT experiment_id, generation, SUM(decisions) FROM drop_notices "
    f"WHERE {IN_LOG} AND noticed_at >= {{}} GROUP BY experiment_id, generation",
    drop_notices.c.noticed_at,
)
_ADD = Upsert(drop_notices, drop_notices.c.keys(), all_new=True)


def add(transaction: WriteTransaction, log: Log, id_: str, decisions: int, now: Instant) -> None:
    """Unless it is there already."""
    if not transaction.look_up(_BY_ID, [(*log, id_)]):
        transaction.write((_ADD, [(*log, id_, decisions, now)]))


def totals(transaction: Transaction, logs: Iterable[Log]) -> dict[Log, int]:
    """Of the logs that have any notice, voided or not."""
    rows = transaction.look_up(_TOTAL_SINCE, [(*log, 0) for log in logs])
    return {Log(*log): int(total) for *log, total in rows}


def unvoided(transaction: Transaction, page: Sequence[Experiment]) -> dict[Log, int]:
    """As `totals`, without the notices that came in a voided period."""
    found, at = totals(transaction, (one.log for one in page)), drop_notices.c.noticed_at
    for experiment in page:
        if experiment.log in found and (voids := experiment.sources.voids):
            outside = ((at < start) | (at >= end) for start, end in voids)
            total = select(func.sum(drop_notices.c.decisions))
            query = total.where(in_log(drop_notices, experiment.log), *outside)
            found[experiment.log] = int(transaction.connection.scalar(query) or 0)
    return found

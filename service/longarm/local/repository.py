"""The notices in which SDKs have told of decisions that they dropped."""

from longarm.common.logs import Log
from longarm.database.tables import IN_LOG, drop_notices
from longarm.database.transaction import Lookup, Upsert, WriteTransaction

_BY_ID = Lookup(f"SELECT id FROM drop_notices WHERE {IN_LOG} AND id = {{}}", drop_notices.c.id)
_ADD = Upsert(drop_notices, drop_notices.c.keys(), all_new=True)


def add_notice(transaction: WriteTransaction, log: Log, id_: str, decisions: int) -> bool:
    """False where it was there already."""
    if transaction.look_up(_BY_ID, [(*log, id_)]):
        return False
    transaction.write((_ADD, [(*log, id_, decisions)]))
    return True

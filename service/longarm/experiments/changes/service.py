from longarm.common.errors import ExperimentNotFoundError
from longarm.database.transaction import Transaction
from longarm.experiments.changes import repository
from longarm.experiments.changes.schemas import Changes
from longarm.keys.model import Caller
from longarm.runtime.engine import Engine


async def newest(
    engine: Engine, caller: Caller, name: str, before: int | None, limit: int
) -> Changes:
    def query(transaction: Transaction) -> Changes:
        if not repository.newest(transaction, name, None, 1):
            raise ExperimentNotFoundError(name)
        return Changes(changes=repository.newest(transaction, name, before, limit))

    caller.check_reach(name)
    return await engine.read(query)

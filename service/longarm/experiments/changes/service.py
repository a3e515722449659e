from longarm.database.transaction import Transaction
from longarm.experiments import service as experiments
from longarm.experiments.changes import repository
from longarm.experiments.changes.schemas import Changes
from longarm.keys.model import Caller
from longarm.runtime.engine import Engine


async def newest(
    engine: Engine, caller: Caller, name: str, before: int | None, limit: int
) -> Changes:
    def query(transaction: Transaction) -> Changes:
        id_ = experiments.load(transaction, caller, name).log.experiment_id
        return Changes(changes=repository.newest(transaction, id_, before, limit))

    return await engine.read(query)

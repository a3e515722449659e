"""Guards against losing what was learned from decisions that retention has deleted.

A rebuild has only the log to learn from, so it would forget those decisions. It is refused unless
an admin has allowed that.
"""

from longarm.common.errors import WouldForgetError
from longarm.database.transaction import Transaction
from longarm.experiments import repository
from longarm.keys.model import Caller
from longarm.runtime.engine import Engine


async def check(engine: Engine, caller: Caller, name: str, forget: bool) -> None:
    """Refuse a rebuild that would forget outcomes. This counts rows, so it runs outside
    the writer.
    """

    def deleted_since_last_rebuild(transaction: Transaction) -> int:
        return sum(
            one.state.settled
            - one.sources.forgotten
            - repository.count_settled(transaction, one.log)
            for one in repository.by_names(transaction, [name])
        )

    if forget and caller.is_admin:
        return
    if (count := await engine.read(deleted_since_last_rebuild)) > 0:
        raise WouldForgetError(count, caller.is_admin)

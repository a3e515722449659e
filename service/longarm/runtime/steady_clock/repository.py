from sqlalchemy import select, update

from longarm.database.tables import steady_clock
from longarm.database.transaction import WriteTransaction
from longarm.runtime.steady_clock.model import ClockReading


def lock(transaction: WriteTransaction, first: ClockReading) -> ClockReading:
    """Lock and return the stored reading. In a new database, `first` is stored first."""
    transaction.insert_if_new(steady_clock, {"id": 1, **first._asdict()})
    query = select(*steady_clock.c[ClockReading._fields]).with_for_update()
    return ClockReading(*transaction.connection.execute(query).one())


def save(transaction: WriteTransaction, reading: ClockReading) -> None:
    transaction.connection.execute(update(steady_clock).values(reading._asdict()))

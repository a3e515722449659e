"""Reads and changes a server's database directly."""

from contextlib import closing

from longarm.database import codec, tables
from longarm.database.connection import Database
from longarm.experiments import repository as experiments
from longarm.history.rebuilds.replay import Replay
from longarm.reports.service import load_snapshots
from longarm.reports.snapshot import READERS


def query(database_url, work):
    with closing(Database(database_url)) as database:
        return database.run(work)


def execute(database_url, statement):
    query(database_url, lambda transaction: transaction.connection.execute(statement))


def trust_the_clock(database_url):
    """Lets servers delete by their present clock. After a jump they otherwise wait an hour."""
    execute(database_url, tables.steady_clock.update().values(time=2**62))


def pass_time(api, seconds):
    """Moves the clock of a `clocked_api`, and lets retention act on the new time at once."""
    api.clock.move(seconds)
    trust_the_clock(api.database_url)


def read_snapshot(transaction, name):
    transaction.begin_reading()
    return load_snapshots(transaction, experiments.by_names(transaction, [name]))[0]


def stored_snapshot(database_url, name):
    return query(database_url, lambda transaction: read_snapshot(transaction, name))


def stored_readers(database_url, name):
    return as_bytes(stored_snapshot(database_url, name).readers.values())


def assert_learner_matches_log(database_url, name):
    """Asserts that replaying the log gives the stored learner and totals, bit for bit."""

    def replay_log(transaction):
        snapshot = read_snapshot(transaction, name)
        replay = Replay(snapshot.experiment, READERS)
        while replay.fetch(transaction) or replay.fetched:
            replay.feed()
        for reader in replay.readers:
            reader.release()
        return snapshot, replay

    snapshot, replay = query(database_url, replay_log)
    replayed, stored = as_bytes(replay.readers), as_bytes(snapshot.readers.values())
    assert replayed == stored, [name for name in replayed if replayed[name] != stored.get(name)]


def as_bytes(readers):
    return {reader.name: codec.encode(reader.dump()) for reader in readers}

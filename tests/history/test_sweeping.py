from contextlib import closing

from longarm.database.connection import Database
from longarm.decisions.storage.reading import StoredLog
from longarm.experiments import repository as experiments
from longarm.history.deletion import repository as garbage
from tests.support.api import serving
from tests.support.stored import stored_snapshot


def test_a_discarded_log_can_be_read_at_every_step_of_its_sweep(database_url, monkeypatch):
    with serving(database_url) as api:
        name = api.create()
        api.act_many(name, 5)
    experiment = stored_snapshot(database_url, name).experiment
    monkeypatch.setattr(garbage, "_MOST_ROWS", 2)

    def sweep_and_read(transaction):
        transaction.begin_writing()
        experiments.discard(transaction, experiment.log)
        left = []
        while garbage.exists(transaction, 0):
            garbage.sweep(transaction, 0)
            left.append(len(StoredLog(transaction, experiment).newest(10)))
        return left

    with closing(Database(database_url)) as database:
        assert database.run(sweep_and_read)[:4] == [3, 1, 0, 0]

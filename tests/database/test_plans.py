"""No request scans a log. The work is counted in SQLite's own steps, which no clock disturbs."""

from contextlib import closing

from longarm.database.connection import Database
from longarm.decisions.storage.reading import StoredLog
from longarm.history.deletion import repository as garbage
from tests.support.stored import stored_snapshot


def steps_of_each_query(api, name):
    experiment = stored_snapshot(api.database_url, name).experiment
    log = experiment.log
    queries = {
        "subject": lambda t: StoredLog(t, experiment).of_subjects(["nobody"], True),
        "erasure": lambda t: StoredLog(t, experiment).page_of_subject("nobody"),
        "serial": lambda t: StoredLog(t, experiment).by_serials([1, 2, 3], True),
        "request": lambda t: StoredLog(t, experiment).requests(["none", "other"]),
        "settled": lambda t: StoredLog(t, experiment).entries_after(0),
        "due": lambda t: StoredLog(t, experiment).next_to_end(0, 2**62, 1),
        "next due": lambda t: StoredLog(t, experiment).first_end(0),
        "retention": lambda t: garbage.prunable(t, log, 0, 2**62, 10),
    }

    def count_steps(transaction):
        driver, found = transaction.connection.connection.driver_connection, {}
        for what, query in queries.items():
            steps = []
            driver.set_progress_handler(lambda steps=steps: steps.append(1), 1)
            query(transaction)
            found[what] = len(steps)
        return found

    with closing(Database(api.database_url)) as database:
        return database.run(count_steps)


def test_a_longer_log_takes_no_more_steps(sqlite_api):
    short, long = sqlite_api.create(), sqlite_api.create()
    for name, count in ((short, 10), (long, 1000)):
        ids = ({"subject": f"s{n}", "request_id": f"r{n}"} for n in range(count))
        sqlite_api.batch("/act", [{"experiment": name, **own} for own in ids])

    few, many = (steps_of_each_query(sqlite_api, name) for name in (short, long))
    assert [what for what in few if many[what] > few[what] + 50] == []

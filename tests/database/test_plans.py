"""No request scans a log. The work is counted in SQLite's own steps, which no clock disturbs."""

from contextlib import closing

from longarm.database.connection import Database
from longarm.decisions import repository as decisions
from tests.support.stored import stored_snapshot


def steps_of_each_query(api, name):
    experiment = stored_snapshot(api.database_url, name).experiment
    log = experiment.log
    queries = {
        "subject": lambda t: decisions.of_subjects(t, [(*log, "nobody")], {}),
        "erasure": lambda t: decisions.some_of_subject(t, log, "nobody", 10),
        "serial": lambda t: decisions.by_serials(t, [(*log, 1)], {}),
        "request": lambda t: decisions.seen_requests(t, [(*log, "none")]),
        "settled": lambda t: decisions.entries_after(t, [(experiment, 0)]),
        "due": lambda t: decisions.next_to_end(t, log, 0, 2**62, 1, {}),
        "next due": lambda t: decisions.first_end_after(t, log, 0),
        "retention": lambda t: decisions.prunable(t, log, 0, 2**62, 10),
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

"""PostgreSQL reads a few rows for each request, although its statistics make a log seem tiny."""

from datetime import UTC, datetime

import pytest

from tests.support.api import eventually, serving
from tests.support.cluster import run
from tests.support.postgres import Postgres, find_binaries
from tests.support.requirements import require

pytestmark = pytest.mark.thorough

BATCHES, BATCH = 25, 200
ROWS_READ = "SELECT indexrelname, idx_tup_read FROM pg_stat_user_indexes"
SESSIONS = "SELECT pid FROM pg_stat_activity WHERE datname LIKE 'test%'"


def play(api, batches):
    """Uses every kind of id by which a request finds its rows."""
    name = api.create(feedback={"combine": "sum"})
    for batch in range(batches):
        people = [{"experiment": name, "subject": f"{batch}-{at}"} for at in range(BATCH)]
        acts = [one | {"request_id": one["subject"]} for one in people]
        made = api.batch("/act", acts)
        orders = [one | {"reward": 1, "feedback_id": "order"} for one in people]
        orders += [{"decision_id": one["decision_id"], "reward": 1} for one in made]
        orders += [people[0] | {"reward": 1, "at": datetime.now(UTC).isoformat()}]
        assert all(one == {"status": "accepted"} for one in api.batch("/feedback", orders))


@pytest.mark.parametrize("statistics", ["none", "from before the experiment"])
def test_no_request_scans_its_log(statistics):
    require(find_binaries(), "PostgreSQL")
    with Postgres("fsync=off", "autovacuum=off") as postgres:
        with serving(url := postgres.new_database()) as api:
            if statistics != "none":
                play(api, 5)
                run(url, "ANALYZE")
            play(api, BATCHES)
        eventually(lambda: not postgres.select(SESSIONS))  # A session reports as it ends.
        read = dict(run(url, ROWS_READ))
    assert read["decisions_pkey"] >= BATCHES * BATCH
    assert {index: rows for index, rows in read.items() if rows > 6 * BATCHES * BATCH} == {}

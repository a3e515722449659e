"""What only a Citus cluster can show. deploy/check-cluster runs this file."""

from functools import partial

import psycopg
import pytest

from longarm.database import citus, tables
from longarm.database.migrations import upgrade
from tests.compatibility import database as released
from tests.compatibility.releases import every_release
from tests.database import tour
from tests.database.test_migrations import migrate_url
from tests.support.api import serving
from tests.support.cluster import run
from tests.support.stored import assert_learner_matches_log, query

ROWS_BY_WORKER = """
    SELECT sum(result::bigint) FROM run_command_on_placements(%s, 'SELECT count(*) FROM %%s')
    GROUP BY nodename, nodeport
"""


@pytest.fixture(autouse=True)
def has_workers(postgres):
    if len(getattr(postgres, "workers", ())) < 2:
        pytest.skip("needs a Citus cluster with two workers or more")


def spread(url):
    names = "SELECT relname FROM pg_dist_partition JOIN pg_class ON oid = logicalrelid"
    return {name for (name,) in run(url, names)}


EVERY_TABLE = {table.name for table in (*tables.COPIED, *tables.DISTRIBUTED)}


def test_every_feature_works(postgres, tmp_path):
    tour.use_every_table(url := postgres.new_database(), tmp_path)
    assert spread(url) == EVERY_TABLE


def test_the_workers_share_200_experiments_evenly(postgres):
    with serving(url := postgres.new_database()) as api:
        for _ in range(200):
            api.act_many(api.create(), 10)
    rows = [count for (count,) in run(url, ROWS_BY_WORKER, "longarm.decisions")]
    print("Rows on each worker:", *rows)
    assert (sum(rows), len(rows)) == (2_000, len(postgres.workers))
    assert all(0.8 <= count * len(rows) / 2_000 <= 1.2 for count in rows)


def test_no_statement_of_a_request_goes_to_several_shards(postgres):
    url = f"{postgres.new_database()}?options=-ccitus.multi_task_query_log_level%3Derror"
    migrate_url(url.partition("?")[0])
    with serving(url) as api:
        names = [api.create(**tour.SHOP) for _ in range(8)]
        for name in names:
            tour.decide(api, name)
        assert all("arm" in one for one in api.batch("/act", [{"experiment": n} for n in names]))
        tour.decide_locally(api, names[0])
        tour.rewrite(api, names[0])
        assert api.report(names[1])["decisions"] == len(api.log(names[1])) - 1  # one was withdrawn
    with pytest.raises(psycopg.Error, match="multi-task"):
        run(url, "SELECT count(*) FROM longarm.decisions")


def test_a_database_with_data_is_spread_at_the_next_start(postgres):
    with serving(url := postgres.new_plain_database()) as old:
        tour.decide(old, name := old.create(**tour.SHOP))
        before = old.log(name)
        postgres.add_citus(url)
        with serving(url) as new:
            assert spread(url) == EVERY_TABLE
            assert new.log(name) == before
            assert run(url, "SELECT pg_relation_size('longarm.choices')") == [(0,)]
            for api in (old, new):
                api.feedback(api.act(name), reward=1)
            assert len(old.log(name)) == len(before) + 2
    assert_learner_matches_log(url, name)


def test_a_releases_database_is_migrated_after_it_was_spread(postgres):
    """As every later migration will find it."""
    counts = "SELECT count(*) FROM longarm.decisions"
    released.load(every_release()[-1], url := postgres.new_database())
    query(url, partial(upgrade, revision="0002"))
    before = run(url, counts)
    query(url, lambda db: citus.spread_tables(db.connection.connection.driver_connection))
    migrate_url(url)
    assert (spread(url), run(url, counts)) == (EVERY_TABLE, before)
    with serving(url, admin_key="k" * 32) as api:
        for experiment in api.ok("GET", "/experiments")["experiments"]:
            api.report(experiment["name"])


def test_a_reader_has_one_snapshot_and_its_settings_on_a_worker(postgres):
    names = "transaction_isolation", "lock_timeout", "enable_seqscan"
    settings = ", ".join(f"current_setting('{name}')" for name in names)
    warnings = []

    def read(transaction):
        transaction.connection.connection.driver_connection.add_notice_handler(warnings.append)
        transaction.begin_reading()
        on_worker = f"SELECT count(*), {settings} FROM decisions WHERE experiment_id = 1"
        return transaction.connection.exec_driver_sql(on_worker).one()

    migrate_url(url := postgres.new_database())
    assert (query(url, read), warnings) == ((0, "repeatable read", "3s", "off"), [])

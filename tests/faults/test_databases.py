"""Databases that stop, freeze, fill up or stay locked. Callers get a 503, and all recovers."""

import resource
from contextlib import contextmanager, nullcontext

import psycopg
import pytest

from tests.faults.load import FTPL, Load
from tests.faults.locks import write_lock
from tests.support.api import assert_refused, eventually, serving
from tests.support.pgbouncer import pgbouncer
from tests.support.postgres import Postgres, find_binaries
from tests.support.processes import frozen
from tests.support.requirements import require

pytestmark = pytest.mark.thorough


def survives(api, outage, is_unready=False):
    with Load(api.create(learner=FTPL), api.url) as load:
        load.wait_for_more()
        load.failures.clear()
        with outage:
            eventually(lambda: load.failures["database_unavailable"])
            assert api.get("/healthz").status_code == 200
            if is_unready:
                not_ready = api.get("/readyz")
                assert_refused(not_ready, 503, "database_unavailable")
                assert not_ready.headers["retry-after"] == "1"
        load.wait_for_more()
    assert "no answer" not in load.failures
    assert api.get("/readyz").status_code == 200
    load.assert_nothing_lost_or_doubled(api)


@pytest.fixture(
    scope="module", params=["direct", pytest.param("pooled", marks=pytest.mark.thorough)]
)
def own_postgres(request):
    require(find_binaries(), "PostgreSQL")
    with (
        Postgres() as postgres,
        pgbouncer(postgres) if request.param == "pooled" else nullcontext(str) as through,
    ):
        url = postgres.new_database().replace("longarm@", "longarm:open-sesame@")
        with serving(through(url)) as api:
            yield postgres, api
            assert "open-sesame" not in api.server.log()
            assert "Unexpected" not in api.server.log()


@contextmanager
def stopped(postgres):
    postgres.stop()
    try:
        yield
    finally:
        postgres.start()


def test_postgresql_crashes_and_comes_back(own_postgres):
    postgres, api = own_postgres
    survives(api, stopped(postgres), is_unready=True)


def test_a_restart_of_postgresql_between_requests_goes_unnoticed(own_postgres):
    postgres, api = own_postgres
    name = api.create()
    with frozen([api.server.process.pid]):
        postgres.stop()
        postgres.start()
    api.act(name)
    assert api.report(name)["decisions"] == 1


def test_postgresql_freezes_and_thaws(own_postgres):
    postgres, api = own_postgres
    survives(api, postgres.frozen(), is_unready=True)


@contextmanager
def read_only(postgres):
    postgres.set("default_transaction_read_only", "on")
    try:
        yield
    finally:
        postgres.set("default_transaction_read_only", "off")


def test_postgresql_turns_read_only_and_back(own_postgres):
    postgres, api = own_postgres
    survives(api, read_only(postgres), is_unready=True)
    assert "Answering 503, database_unavailable" in api.server.log()


def test_a_synchronous_standby_is_promoted_under_load():
    require(find_binaries(), "PostgreSQL")
    with Postgres() as primary, Postgres(standby_of=primary) as standby:
        primary.set("synchronous_standby_names", "*")
        eventually(
            lambda: primary.select("SELECT sync_state FROM pg_stat_replication") == [("sync",)]
        )
        # The standby comes first, so the server must pass over it.
        url = primary.new_database().replace("@", f"@127.0.0.1:{standby.port},")
        with (
            serving(url) as first,
            serving(url) as second,
            Load(first.create(learner=FTPL), first.url, second.url) as load,
        ):
            load.wait_for_more(200)
            primary.stop()
            eventually(lambda: load.failures["database_unavailable"])
            assert first.get("/readyz").status_code == 503
            standby.promote()
            load.wait_for_more(200)
            load.__exit__(None)
            load.assert_nothing_lost_or_doubled(second)


@contextmanager
def disk_full_errors(url):
    """Every write of a decision fails with the error that PostgreSQL gives for a full disk."""
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(
            "CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS "
            "'BEGIN RAISE disk_full; END';"
            "CREATE TRIGGER no_room AFTER INSERT ON longarm.decisions EXECUTE FUNCTION no_room()"
        )
        try:
            yield
        finally:
            connection.execute("DROP FUNCTION no_room CASCADE")


def test_postgresql_has_no_room(own_postgres):
    _, api = own_postgres
    survives(api, disk_full_errors(api.database_url))


@contextmanager
def no_file_may_be_written(process_id):
    """The system refuses the process's writes, as on a full disk, with no need to mount one."""
    limits = resource.prlimit(process_id, resource.RLIMIT_FSIZE)
    resource.prlimit(process_id, resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.prlimit(process_id, resource.RLIMIT_FSIZE, limits)


def test_sqlite_has_no_room(tmp_path):
    require(hasattr(resource, "prlimit"), "Linux")
    with serving(f"sqlite:///{tmp_path / 'longarm.db'}") as api:
        survives(api, no_file_may_be_written(api.server.process.pid))


def test_another_program_holds_the_lock(api):
    survives(api, write_lock(api.database_url))

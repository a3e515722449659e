"""A PostgreSQL server that other applications use too."""

import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, nullcontext
from functools import partial
from urllib.parse import urlsplit

import psycopg
import pytest
from sqlalchemy import text

from longarm.database.connection import Database
from longarm.database.errors import UnusableDatabaseError
from longarm.database.migrations import migrate, upgrade
from tests.support.api import eventually, serving
from tests.support.pgbouncer import pgbouncer
from tests.support.stored import query

pytestmark = pytest.mark.thorough

SESSION = """
    SELECT name, setting FROM pg_settings UNION SELECT name, statement FROM pg_prepared_statements
    UNION SELECT locktype, mode FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()
"""
WAITING_FOR_A_SECOND = "SELECT 1 FROM pg_locks WHERE waitstart < now() - interval '1s'"


def run(url, sql):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(sql)
        return set(cursor) if cursor.description else None


def use(url):
    with serving(url) as api:
        name = api.create()
        api.play(name, 30, lambda _: {"reward": 1}, batch=2)
        assert api.finish(name, api.ok("POST", f"/experiments/{name}/rebuild"))["done"] == 30
        assert len(api.log(name)) == 30


@pytest.fixture
def new_role():
    """Makes a role, and gives its name and the database's URL for it. Roles outlast databases."""

    def make(url, options=""):
        name, address = f"test_{uuid.uuid4().hex}", urlsplit(url)
        run(url, f"CREATE ROLE {name} LOGIN PASSWORD '{name}' {options}")
        stack.callback(run, url, f"DROP ROLE {name}")
        stack.callback(run, url, f"DROP OWNED BY {name} CASCADE")
        netloc = f"{name}:{name}@{address.netloc.rpartition('@')[2]}"
        return name, address._replace(netloc=netloc).geturl()

    with ExitStack() as stack:
        yield make


def schemas(url):
    return run(url, "SELECT schemaname FROM pg_tables WHERE tablename = 'api_keys'")


def test_nothing_is_left_in_a_pooled_session(postgres):
    with pgbouncer(postgres, pool_size=1) as through:
        url = through(postgres.new_database())
        run(url, "DO 'BEGIN END'")  # PL/pgSQL's own settings are listed only once it is loaded
        before = run(url, SESSION)
        use(f"{url}?pgbouncer=true")
        assert run(url, SESSION) == before


def test_other_tables_and_roles_are_kept_apart(postgres, new_role):
    url = postgres.new_database()
    run(url, "CREATE TABLE jobs (title text); INSERT INTO jobs VALUES ('baker')")
    anon, as_anon = new_role(url)
    run(url, f"ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO {anon}")
    run(url, f"ALTER DEFAULT PRIVILEGES GRANT ALL ON SCHEMAS TO {anon}")
    use(url)
    assert run(url, "SELECT * FROM public.jobs") == {("baker",)}
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        run(as_anon, "DELETE FROM longarm.api_keys")


def test_a_role_that_may_not_make_a_schema_uses_its_own(postgres, new_role):
    url = postgres.new_database()
    tenant, as_tenant = new_role(url)
    run(url, f"CREATE SCHEMA AUTHORIZATION {tenant}")
    use(as_tenant)
    assert schemas(url) == {(tenant,)}


def test_tables_stay_in_the_schema_that_they_were_made_in(postgres):
    url = postgres.new_database()
    use(f"{url}?options=-csearch_path%3Dpublic")
    use(url)
    assert schemas(url) == {("public",)}


def start(url):
    """Gives the schema that it then uses."""
    with closing(Database(url)) as database:
        migrate(database)
        return database.run(lambda db: db.connection.scalar(text("SELECT current_schema()")))


@pytest.mark.parametrize("is_pooled", [False, True])
def test_each_install_has_the_schema_that_its_url_chooses(postgres, is_pooled):
    choices = {
        "": "longarm",
        "options=-csearch_path%3Dstaging": "staging",
        "options=-c%20search_path%3DProd,public": "prod",
        "schema=Shop-1": "Shop-1",
    }
    with pgbouncer(postgres) if is_pooled else nullcontext(str) as through:
        url = through(postgres.new_database())
        for _ in range(2):
            assert {query: start(f"{url}?{query}") for query in choices} == choices
        assert start(f"{url}?schema=public&connection_limit=1&supa=base-pooler.x") == "longarm"
        assert schemas(url) == {(name,) for name in choices.values()}


def test_each_role_has_the_schema_that_its_search_path_starts_with(postgres, new_role):
    url = postgres.new_database()
    for name in ("staging", "prod"):
        role, as_role = new_role(url, "SUPERUSER")
        run(url, f"ALTER ROLE {role} SET search_path = {name}, public")
        for _ in range(2):
            assert start(as_role) == name


def test_a_releases_tables_are_not_hidden_by_a_choice_that_it_passed_over(postgres):
    url = postgres.new_database()
    query(url, partial(upgrade, revision="0002"))
    with pytest.raises(UnusableDatabaseError, match=r"schema prod, but .* in longarm"):
        start(f"{url}?options=-csearch_path%3Dprod")
    assert [start(f"{url}?schema={name}") for name in ("longarm", "prod")] == ["longarm", "prod"]


def test_a_replica_waits_for_a_migration_despite_its_roles_timeout(postgres):
    url = postgres.new_database()
    with ThreadPoolExecutor() as pool:

        def migrate_slowly(transaction):
            transaction.lock_schema()
            waiting = pool.submit(start, f"{url}?options=-cstatement_timeout%3D500")
            eventually(lambda: waiting.done() or run(url, WAITING_FOR_A_SECOND))
            return waiting

        assert query(url, migrate_slowly).result() == "longarm"


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
def test_a_database_that_cannot_hold_all_text_is_refused(postgres, encoding):
    url = postgres.new_database(f"ENCODING {encoding} LOCALE 'C' TEMPLATE template0")
    with pytest.raises(UnusableDatabaseError, match=f"encoded in {encoding}.*UTF8"):
        start(url)

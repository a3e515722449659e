"""A PostgreSQL server that other applications use too."""

import psycopg
import pytest

from tests.support.api import serving
from tests.support.pgbouncer import pgbouncer

pytestmark = pytest.mark.thorough

SESSION = """
    SELECT name, setting FROM pg_settings UNION SELECT name, statement FROM pg_prepared_statements
    UNION SELECT locktype, mode FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()
"""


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


def schemas(url):
    return run(url, "SELECT schemaname FROM pg_tables WHERE tablename = 'api_keys'")


def test_nothing_is_left_in_a_pooled_session(postgres):
    with pgbouncer(postgres, pool_size=1) as through:
        url = through(postgres.new_database())
        before = run(url, SESSION)
        use(f"{url}?pgbouncer=true")
        assert run(url, SESSION) == before


def test_other_tables_and_roles_are_kept_apart(postgres):
    url = postgres.new_database()
    run(url, "CREATE TABLE jobs (title text); INSERT INTO jobs VALUES ('baker'); CREATE ROLE anon")
    run(url, "ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO anon")
    run(url, "ALTER DEFAULT PRIVILEGES GRANT ALL ON SCHEMAS TO anon")
    use(url)
    assert run(url, "SELECT * FROM public.jobs") == {("baker",)}
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        run(url, "SET ROLE anon; DELETE FROM longarm.api_keys")


def test_a_role_that_may_not_make_a_schema_uses_its_own(postgres):
    url = postgres.new_database()
    run(url, "CREATE ROLE tenant LOGIN; CREATE SCHEMA AUTHORIZATION tenant")
    use(url.replace("longarm@", "tenant@"))
    assert schemas(url) == {("tenant",)}


def test_tables_stay_in_the_schema_that_they_were_made_in(postgres):
    url = postgres.new_database()
    use(f"{url}?options=-csearch_path%3Dpublic")
    use(url)
    assert schemas(url) == {("public",)}

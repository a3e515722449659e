"""URLs as hosts hand them out."""

import shutil
import subprocess
from urllib.parse import quote

import pytest
from sqlalchemy import text

from longarm.common.errors import DatabaseUnavailableError
from longarm.database.connection import Database
from longarm.database.errors import UnusableDatabaseError
from longarm.database.postgres_url import parse_postgres_url
from tests.support.postgres import Postgres, find_binaries
from tests.support.requirements import require
from tests.support.stored import query


@pytest.mark.parametrize(
    ("rest", "options"),
    [
        ("one/shop?connection_limit=1&pgbouncer=true&supa=base-pooler.x&schema=public", {}),
        ("one/shop?ssl=true", {"sslmode": "require"}),
        ("one/shop?sslmode=verify-ca&ssl=true", {"sslmode": "verify-ca"}),
        ("one/shop?options=endpoint%3Dep-1", {"options": "endpoint=ep-1"}),
        ("one/shop?user=me@server", {"user": "me@server"}),
        ("%2Frun%2Fpostgresql/shop", {"host": "/run/postgresql"}),
        ("/shop?host=/cloudsql/a:b:c", {"host": "/cloudsql/a:b:c"}),
        ("one:1,[::1]:2/shop", {"host": "one,::1", "port": "1,2"}),
        ("/shop?host=one:1&host=two:2", {"host": "one,two", "port": "1,2"}),
    ],
)
def test_a_url_becomes_libpqs_options(rest, options):
    url = parse_postgres_url(f"postgres://me@{rest}")
    assert url.options == {"user": "me", "host": "one", "dbname": "shop", "options": ""} | options
    assert url.search_path is None


@pytest.mark.parametrize("password", ["head@tail", "head/tail", "head?tail", "head#:@@tail"])
def test_a_password_need_not_be_escaped(password):
    for written in (password, quote(password, safe="")):
        url = parse_postgres_url(f"postgresql://me:{written}@one:5/shop?ssl=true")
        assert url.options["password"] == password
        assert str(url) == "postgresql://me@one:5/shop"


@pytest.mark.parametrize("password", ["head@x/tail", "head@x?tail=1", "head?tail=1", "1?tail=1"])
def test_a_password_that_cannot_be_told_from_the_rest_is_not_printed(password):
    with pytest.raises(UnusableDatabaseError) as refusal:
        Database(f"postgresql://me:{password}@127.0.0.1/shop")
    assert "head" not in str(refusal.value)
    assert "tail" not in str(refusal.value)


@pytest.mark.thorough
def test_tls_is_verified_against_the_systems_roots_or_a_private_one(monkeypatch):
    require(find_binaries() and shutil.which("openssl"), "PostgreSQL and OpenSSL")

    def is_encrypted(url):
        sql = text("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()")
        return query(url, lambda transaction: transaction.connection.scalar(sql))

    with Postgres("fsync=off") as postgres:
        data, url = postgres.folder / "data", postgres.new_database()
        request = "openssl req -x509 -newkey ed25519 -nodes -keyout server.key -out server.crt"
        names = "-subj /CN=test -addext subjectAltName=IP:127.0.0.1"
        command = f"{request} {names}".split()
        subprocess.run(command, cwd=data, user=data.stat().st_uid, check=True, capture_output=True)
        postgres.set("ssl", "on")
        postgres.stop()
        postgres.start()

        assert is_encrypted(f"{url}?ssl=true")
        assert is_encrypted(f"{url}?sslmode=verify-full&sslrootcert={data}/server.crt")
        with pytest.raises(DatabaseUnavailableError) as refusal:
            is_encrypted(f"{url}?sslrootcert=system")
        assert "certificate verify failed" in str(refusal.value.__cause__)

        monkeypatch.setenv("SSL_CERT_FILE", str(data / "server.crt"))
        assert is_encrypted(f"{url}?sslrootcert=system")
        assert is_encrypted(f"{url}?sslmode=verify-full")
        with pytest.raises(DatabaseUnavailableError) as refusal:
            is_encrypted(f"{url}?sslrootcert=system&host=other.test&hostaddr=127.0.0.1")
        assert "does not match host name" in str(refusal.value.__cause__)

"""Turns a PostgreSQL URL, as hosting providers hand it out, into libpq's options."""

import os
import re
import ssl
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote

import certifi
from psycopg import ProgrammingError, pq
from psycopg.conninfo import conninfo_to_dict

from longarm.database.errors import UnusableDatabaseError

# The password ends at the last `@` before the options, so it may hold one that is not escaped.
_URL = re.compile(r"postgres(?:ql)?(?:\+\w+)?://(?P<head>.*?)(?:\?(?P<query>\w+=.*)?)?", re.DOTALL)
_PORTS = re.compile(r"[\d,]*")
_SEARCH_PATH = re.compile(r"(?:-c\s*|--)search[_-]path=((?:\\.|\S)*)", re.IGNORECASE)
_OWN_ROOTS = "~/.postgresql/root.crt"
"""Where libpq looks for root certificates. `Path.expanduser` would fail for a user with no home."""

# These options are ignored. They tune other drivers' pools, or tell a host who issued the URL.
_IGNORED_OPTIONS = {
    *("connection_limit", "pgbouncer", "pool_timeout", "socket_timeout", "statement_cache_size"),
    *("max_connection_lifetime", "max_idle_connection_lifetime", "pool_max_conns"),
    *("supa", "uselibpqcompat", "workaround"),
}
_SSL_MODES = {
    ("ssl", "true"): "require",
    ("ssl", "1"): "require",
    ("ssl", "require"): "require",
    ("ssl", "false"): "disable",
    ("ssl", "0"): "disable",
    ("sslaccept", "accept_invalid_certs"): "require",
    ("sslaccept", "strict"): "verify-full",
    ("sslmode", "no-verify"): "require",
}


@dataclass(frozen=True)
class PostgresUrl:
    options: dict[str, str] = field(repr=False)
    search_path: str | None
    """Longarm sets this in each transaction, since a pooler would refuse or drop it as
    an option.
    """

    def __str__(self) -> str:
        user, host, port, name = map(self.options.get, ("user", "host", "port", "dbname"))
        address = f"{host or ''}:{port}" if port else host or ""
        return f"postgresql://{f'{user}@' if user else ''}{address}/{name or ''}"


def parse_postgres_url(text: str) -> PostgresUrl | None:
    """Returns None if this is not a PostgreSQL URL. No error quotes what might be in
    the password.
    """
    if not (found := _URL.fullmatch(text)):
        return None
    if re.search("@.*/.*@", found["head"]):
        raise UnusableDatabaseError("write `@` as %40 in the database URL's password and name")
    credentials, _, address = found["head"].rpartition("@")
    try:
        options = {key: str(one) for key, one in conninfo_to_dict(f"postgres://{address}").items()}
    except (ProgrammingError, UnicodeError):
        return None
    if not _PORTS.fullmatch(options.get("port", "")):
        return None
    user, _, password = map(unquote, credentials.partition(":"))
    options |= {key: one for key, one in (("user", user), ("password", password)) if one}

    query = _query(found["query"] or "")
    search_path = _take_search_path(query)
    known = {option.keyword.decode() for option in pq.Conninfo.get_defaults()}
    if unknown := sorted(query.keys() - known - _IGNORED_OPTIONS):
        raise UnusableDatabaseError(
            "write `?` as %3F and `@` as %40 in the database URL's password"
            if "@" in found["query"]
            else f"the database URL has an option that is not known: {', '.join(unknown)}"
        )
    options |= {key: value for key, value in query.items() if key in known}
    return PostgresUrl(options | _trusted_roots(options), search_path)


def _query(text: str) -> dict[str, str]:
    """Parse the URL's options, and translate those of other drivers into libpq's."""
    query: dict[str, str] = {}
    for key, value in parse_qsl(text):
        if mode := _SSL_MODES.get((key, value)):
            query["sslmode"] = mode if key == "sslaccept" else query.get("sslmode", mode)
        elif key == "host" and (found := re.fullmatch(r"([\w.-]+):(\d+)", value)):
            _append(query, host=found[1], port=found[2])
        elif key in ("host", "port"):
            _append(query, **{key: value})
        else:
            query[key] = value
    return query


def _append(query: dict[str, str], **values: str) -> None:
    query |= {key: f"{query[key]},{one}" if key in query else one for key, one in values.items()}


def _take_search_path(query: dict[str, str]) -> str | None:
    switches = query.pop("options", os.environ.get("PGOPTIONS", ""))
    paths = [re.sub(r"\\(.)", r"\1", path) for path in _SEARCH_PATH.findall(switches)]
    query["options"] = _SEARCH_PATH.sub("", switches).strip()
    paths += [query.pop(key) for key in ("search_path", "currentSchema") if key in query]
    # Prisma's URLs say `public` by default, and the application's own tables are there.
    if (schema := query.pop("schema", "public")) != "public":
        paths.append('"{}"'.format(schema.replace('"', '""')))
    return paths[-1] if paths else None


def _trusted_roots(options: dict[str, str]) -> dict[str, str]:
    """Name the system's root certificates, which the OpenSSL in psycopg's wheel cannot find."""
    roots = options.get("sslrootcert", os.environ.get("PGSSLROOTCERT"))
    mode = options.get("sslmode", os.environ.get("PGSSLMODE"))
    has_none = not roots and not os.access(os.path.expanduser(_OWN_ROOTS), os.F_OK)  # noqa: PTH111
    if roots != "system" and not (has_none and mode == "verify-full"):
        return {}
    if mode not in (None, "verify-full"):
        # Anyone can get a certificate from a public root, so only the host's name proves anything.
        raise UnusableDatabaseError("sslrootcert=system needs sslmode=verify-full")
    bundle = ssl.get_default_verify_paths().cafile or certifi.where()
    return {"sslmode": "verify-full", "sslrootcert": bundle}

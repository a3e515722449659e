"""Chooses the schema for Longarm's tables, in a PostgreSQL database that others may share."""

import re
from collections.abc import Collection

import psycopg

from longarm.database.errors import UnusableDatabaseError

_NAME = re.compile(r'"(?:[^"]|"")+"|[^\s,]+')
_FORMATS_THAT_IGNORED_THE_SCHEMA = ("0001", "0002")
"""The formats of the releases that ignored the URL's schema if it did not exist yet."""

# The schema to use if the URL names none. Existing tables stay where they are. New ones go into the
# first schema of the role's search path if that is empty, and otherwise into `longarm`, unless the
# role may not create a schema.
_DEFAULT_SCHEMA = """
    SELECT coalesce(
        (
            SELECT relnamespace::regnamespace::text FROM pg_class JOIN pg_namespace AS space
                ON space.oid = relnamespace
            WHERE relname = 'longarm_version' AND has_schema_privilege(space.oid, 'USAGE')
                AND (pg_table_is_visible(pg_class.oid) OR nspname IN ('longarm', 'public'))
            ORDER BY pg_table_is_visible(pg_class.oid) DESC, nspname LIMIT 1
        ),
        CASE WHEN %(own)s <> 'public' AND NOT EXISTS (
            SELECT FROM pg_class WHERE relnamespace = to_regnamespace(%(own)s)
        ) THEN %(own)s END,
        CASE WHEN to_regnamespace('longarm') IS NOT NULL
            OR has_database_privilege(current_database(), 'CREATE')
        THEN 'longarm' END,
        quote_ident(current_schema()),
        'longarm'
    )
"""

_INSTALLS = """
    SELECT relnamespace::regnamespace::text FROM pg_class
    WHERE relname = 'longarm_version' AND has_schema_privilege(relnamespace, 'USAGE')
        AND has_table_privilege(oid, 'SELECT')
"""

_DEFAULT_GRANTEES = """
    SELECT DISTINCT grantee::regrole::text FROM pg_default_acl, aclexplode(defaclacl)
    WHERE pg_get_userbyid(defaclrole) = current_user AND grantee NOT IN (0, defaclrole)
        AND defaclnamespace IN (0, to_regnamespace('public'))
"""


def find_schema(connection: psycopg.Connection, search_path: str | None) -> str:
    """The schema's name, quoted if need be. `search_path` comes from the URL."""
    if search_path and (names := _names(connection, search_path)):
        _check_none_is_left_behind(connection, names)
        return names[0]
    [(own_path,)] = connection.execute("SHOW search_path")
    own = next(iter(_names(connection, own_path)), "public")
    [(name,)] = connection.execute(_DEFAULT_SCHEMA, {"own": own})
    return str(name)


def _names(connection: psycopg.Connection, search_path: str) -> list[str]:
    names = [
        name[1:-1].replace('""', '"') if name.startswith('"') else name.lower()
        for name in _NAME.findall(search_path)
    ]
    quoted = "SELECT quote_ident(name) FROM unnest(%s::text[]) AS name"
    named = [name for name in names if name not in ("", "$user")]
    return [name for (name,) in connection.execute(quoted, [named])]


def _check_none_is_left_behind(connection: psycopg.Connection, path: list[str]) -> None:
    """Refuse to start in an empty schema if an earlier release may have put its tables elsewhere.

    Those tables could belong to another installation, so they are not adopted. Starting empty
    beside them would hide their data.
    """
    installs = {name for (name,) in connection.execute(_INSTALLS)}
    [(user,)] = connection.execute("SELECT quote_ident(current_user)")
    for other in () if path[0] in installs else installs & {*path, user, "longarm", "public"}:
        stored = connection.execute(f"SELECT version_num FROM {other}.longarm_version").fetchone()
        if stored and stored[0] in _FORMATS_THAT_IGNORED_THE_SCHEMA:
            raise UnusableDatabaseError(
                f"the URL chooses the schema {path[0]}, but an earlier Longarm has its tables in "
                f"{other}: choose that schema to go on with them, or upgrade their install first"
            )


def create_schema(connection: psycopg.Connection, name: str) -> None:
    # `IF NOT EXISTS` needs the right to create a schema even if it exists. `to_regnamespace` could
    # answer from a cache that predates our wait for another process's migration.
    query = "SELECT 1 FROM pg_namespace WHERE quote_ident(nspname) = %s"
    if not connection.execute(query, [name]).fetchone():
        connection.execute(f"CREATE SCHEMA {name}")


def revoke_default_rights(connection: psycopg.Connection, tables: Collection[str]) -> None:
    """Some hosts grant every new table to an anonymous role, which could then make itself a key."""
    roles = ["PUBLIC", *(role for (role,) in connection.execute(_DEFAULT_GRANTEES))]
    connection.execute(f"REVOKE ALL ON {', '.join(tables)} FROM {', '.join(roles)}")

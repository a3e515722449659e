"""Where the tables stand in a PostgreSQL database that other applications may share."""

from collections.abc import Collection

import psycopg

# Tables stay where they are. New ones go into `longarm`, unless the URL sets a search path, or
# the role may not make a schema.
_SCHEMA = """
    SELECT coalesce(
        (
            SELECT relnamespace::regnamespace::text FROM pg_class JOIN pg_namespace AS space
                ON space.oid = relnamespace
            WHERE relname = 'longarm_version' AND has_schema_privilege(space.oid, 'USAGE')
                AND (
                    pg_table_is_visible(pg_class.oid)
                    OR (NOT %(is_chosen)s AND nspname IN ('longarm', 'public'))
                )
            ORDER BY pg_table_is_visible(pg_class.oid) DESC, nspname LIMIT 1
        ),
        CASE WHEN NOT %(is_chosen)s AND (
            to_regnamespace('longarm') IS NOT NULL
            OR has_database_privilege(current_database(), 'CREATE')
        ) THEN 'longarm' END,
        quote_ident(current_schema()),
        'longarm'
    )
"""

_DEFAULT_GRANTEES = """
    SELECT DISTINCT grantee::regrole::text FROM pg_default_acl, aclexplode(defaclacl)
    WHERE pg_get_userbyid(defaclrole) = current_user AND grantee NOT IN (0, defaclrole)
        AND defaclnamespace IN (0, to_regnamespace('public'))
"""


def find_schema(connection: psycopg.Connection, is_chosen: bool) -> str:
    """Its name, quoted where it must be."""
    [(name,)] = connection.execute(_SCHEMA, {"is_chosen": is_chosen})
    return str(name)


def create_schema(connection: psycopg.Connection, name: str) -> None:
    # `IF NOT EXISTS` would need the right to make one even where it exists.
    if connection.execute("SELECT to_regnamespace(%s)", [name]).fetchone() == (None,):
        connection.execute(f"CREATE SCHEMA {name}")


def revoke_default_rights(connection: psycopg.Connection, tables: Collection[str]) -> None:
    """Some hosts give every new table to an anonymous role, which could then make itself a key."""
    roles = ["PUBLIC", *(role for (role,) in connection.execute(_DEFAULT_GRANTEES))]
    connection.execute(f"REVOKE ALL ON {', '.join(tables)} FROM {', '.join(roles)}")

"""Lets each statement name one experiment, as a distributed database needs."""

import sqlalchemy as sa
from alembic import op

# Citus locks rows only within one shard, so each experiment needs its own statement. The function
# runs them all in one round trip. It uses UPDATE, since `FOR UPDATE` would not keep a shard from
# being moved.
_LOCK = """
    CREATE FUNCTION longarm_lock(names text[], ids integer[])
    RETURNS TABLE (locked_id integer, locked_revision bigint, stored_format text)
    LANGUAGE plpgsql AS $$
    DECLARE
        wanted integer[];
    BEGIN
        IF current_setting('transaction_read_only')::boolean THEN
            RAISE read_only_sql_transaction USING MESSAGE = 'the database is read-only';
        END IF;
        SELECT coalesce(array_agg(id ORDER BY id), '{}') INTO wanted
        FROM experiments WHERE name = ANY(names) OR id = ANY(ids);
        SELECT version_num INTO stored_format FROM longarm_version;
        FOREACH locked_id IN ARRAY wanted LOOP
            UPDATE states SET revision = revision WHERE experiment_id = locked_id
            RETURNING revision INTO locked_revision;
            IF FOUND THEN
                RETURN NEXT;
            END IF;
        END LOOP;
    END $$
"""


def upgrade() -> None:
    if op.get_bind().dialect.name == "postgresql":
        op.execute(_LOCK)
    op.drop_index("held_reports_due")
    columns, where = (
        ["experiment_id", "generation", "kept_until"],
        sa.text("kept_until IS NOT NULL"),
    )
    op.create_index(
        "held_reports_due", "held_reports", columns, sqlite_where=where, postgresql_where=where
    )

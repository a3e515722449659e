"""Spreads the tables over a Citus cluster. The queries are the same with it and without.

Citus has no snapshot or lock across nodes. So all of an experiment's rows, with the one that is its
lock, stand on one node, and that node has a copy of each small table that changes with them.
"""

import logging

import psycopg

from longarm.database.tables import COPIED, DISTRIBUTED

_log = logging.getLogger(__name__)

SETTINGS = """
    SET LOCAL citus.multi_shard_modify_mode = sequential;
    SET LOCAL citus.propagate_set_commands = local
"""
"""A transaction has one connection to each node, and so one snapshot. Later settings hold there."""

_IS_INSTALLED = "SELECT 1 FROM pg_extension WHERE extname = 'citus'"
_IS_SPREAD = "SELECT 1 FROM pg_dist_partition WHERE logicalrelid = %s::regclass"


def is_loaded(connection: psycopg.Connection) -> bool:
    """Unlike the extension, this cannot change while the connection lasts."""
    return connection.execute("SELECT current_setting('citus.version', true)").fetchone() != (None,)


def spread_tables(connection: psycopg.Connection) -> None:
    """With their rows, if the database has Citus. Those that are spread stay as they are."""
    run = connection.execute
    if not run(_IS_INSTALLED).fetchone():
        return
    names = [table.name for table in (*COPIED, *DISTRIBUTED)]
    if not (local := [name for name in names if not run(_IS_SPREAD, [name]).fetchone()]):
        return
    _log.info("Spreading %d tables over the Citus cluster", len(local))
    # Running replicas lock these first, so this waits for them and cannot deadlock.
    run("LOCK TABLE experiments, states")
    first = DISTRIBUTED[0].name
    for name in local:
        if any(table.name == name for table in COPIED):
            run("SELECT create_reference_table(%s)", [name])
        else:
            distribute = "SELECT create_distributed_table(%s, 'experiment_id', colocate_with => %s)"
            run(distribute, [name, "none" if name == first else first])
        # The coordinator's old rows would otherwise stay, out of an erasure's reach.
        run("SELECT truncate_local_data_after_distributing_table(%s)", [name])

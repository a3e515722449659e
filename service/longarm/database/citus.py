"""Spreads the tables over a Citus cluster. The queries are the same with and without Citus.

Citus has no snapshots or locks across nodes. So all of an experiment's rows, including the row that
serves as its lock, are on one node, and each node has a copy of the small tables that change with
them.
"""

import logging

import psycopg

from longarm.database.tables import COPIED, DISTRIBUTED

_log = logging.getLogger(__name__)

SETTINGS = """
    SET LOCAL citus.multi_shard_modify_mode = sequential;
    SET LOCAL citus.propagate_set_commands = local
"""
"""These give a transaction one connection, and so one snapshot, on each node, and pass its later
settings on to the nodes.
"""

_IS_INSTALLED = "SELECT 1 FROM pg_extension WHERE extname = 'citus'"
_IS_SPREAD = "SELECT 1 FROM pg_dist_partition WHERE logicalrelid = %s::regclass"


def is_loaded(connection: psycopg.Connection) -> bool:
    """Whether the server has loaded Citus. Unlike the extension, this cannot change
    mid-connection.
    """
    return connection.execute("SELECT current_setting('citus.version', true)").fetchone() != (None,)


def spread_tables(connection: psycopg.Connection) -> None:
    """Distribute the tables that are still local, with their rows, if the database has Citus."""
    run = connection.execute
    if not run(_IS_INSTALLED).fetchone():
        return
    names = [table.name for table in (*COPIED, *DISTRIBUTED)]
    if not (local := [name for name in names if not run(_IS_SPREAD, [name]).fetchone()]):
        return
    _log.info("Spreading %d tables over the Citus cluster", len(local))
    # Running replicas lock these tables first, so this waits for them and cannot deadlock.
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

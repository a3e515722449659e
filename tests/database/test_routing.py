"""Each statement names one experiment, so that Citus sends it to one shard.

This needs no Citus. It reads the conditions in PostgreSQL's plans, which are what Citus routes by.
"""

import json
import re
from contextlib import closing

import pytest

from longarm.database.connection import Database
from longarm.database.migrations import migrate
from longarm.database.tables import DISTRIBUTED
from tests.database.tour import use_every_table
from tests.support.api import eventually
from tests.support.cluster import run
from tests.support.postgres import Postgres, find_binaries
from tests.support.requirements import require

EXPLAINING = [
    *("fsync=off", "logging_collector=on", "log_destination=jsonlog", "log_filename=plans"),
    *("shared_preload_libraries=auto_explain", "auto_explain.log_format=json"),
    *("auto_explain.log_nested_statements=on", "auto_explain.log_verbose=on"),
    "plan_cache_mode=force_custom_plan",  # so that a plan shows its parameters' values
]
SPLIT = {table.name for table in DISTRIBUTED}
HEADS = {"states", "traffic_buckets"}
"""These have one row for each experiment. A list reads several, by their ids."""
# The one search of all shards, which no request waits for.
DUE_WINDOWS = re.compile(r"SELECT states.experiment_id, states.next_due\s+FROM states\s+WHERE")
STRAY = "SELECT count(*) FROM longarm.decisions WHERE serial = 1"


def named(node):
    """For each use of a table in this plan, its name and the experiments that it is limited to."""
    children = node.get("Plans", [])
    if (table := node.get("Relation Name")) in SPLIT and node.get("Operation") == "Insert":
        [source] = [one for one in children if one["Parent Relationship"] == "Outer"]
        yield table, set(re.findall(r"^\d+$", source["Output"][0]))
    elif table in SPLIT and "Operation" not in node:
        conditions = " ".join(node.get(key, "") for key in ("Index Cond", "Recheck Cond", "Filter"))
        found = re.findall(r"experiment_id = (\d+|ANY \('\{[\d,]+)", conditions)
        yield table, set(re.findall(r"\d+", " ".join(found)))
    for child in children:
        yield from named(child)


@pytest.mark.thorough
def test_every_statement_on_a_log_names_one_experiment(tmp_path):
    require(find_binaries(), "PostgreSQL")
    with Postgres(*EXPLAINING) as postgres:
        with closing(Database(url := postgres.new_database())) as database:
            migrate(database)
        run(url, f"ALTER DATABASE {url.rpartition('/')[2]} SET auto_explain.log_min_duration = 0")
        log = postgres.folder / "data" / "log" / "plans.json"
        use_every_table(url, tmp_path)
        run(url, STRAY)
        eventually(lambda: STRAY in log.read_text())
        lines = log.read_text().split("\n")[:-1]

    plans = [json.loads(line)["message"].partition("plan:")[2] for line in lines]
    seen, strays = set(), set()
    for plan in map(json.loads, filter(None, plans)):
        uses = list(named(plan["Plan"]))
        tables, ids = {table for table, _ in uses}, {id_ for _, own in uses for id_ in own}
        seen |= tables
        is_routed = all(own == ids != set() for _, own in uses) and (
            len(ids) < 2 or tables <= HEADS
        )
        if not (is_routed or DUE_WINDOWS.match(plan["Query Text"])):
            strays.add(plan["Query Text"])
    assert strays == {STRAY}
    assert seen == SPLIT

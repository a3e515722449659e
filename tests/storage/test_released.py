"""What any release has stored opens, whole, today."""

import asyncio
import gzip
import json
from contextlib import closing
from functools import partial

import pytest
from longarm.api.exports import export_response
from longarm.engine import managing, reading
from longarm.engine.core import Engine
from longarm.engine.deciding import Act
from longarm.engine.keyring import Keyring
from longarm.experiments.access import ADMIN
from longarm.experiments.messages import ActRequest
from longarm.storage.database import Database
from longarm.storage.migrations import VERSION_TABLE, migrate, upgrade
from sqlalchemy import MetaData, create_engine, insert, select

from tests.storage.record_release import RELEASED

COUNTS = ("decisions", "learned", "pending", "expired", "voided", "imported", "deferred")


def restore(sql, transaction):
    """Copy the recorded rows into the same revision's tables, in either kind of database."""
    recorded, old, new = create_engine("sqlite://"), MetaData(), MetaData()
    with recorded.connect() as source:
        source.connection.executescript(sql)
        old.reflect(source)
        new.reflect(transaction.connection)
        for name, table in old.tables.items():
            if name != VERSION_TABLE and (rows := source.execute(select(table)).mappings().all()):
                transaction.connection.execute(insert(new.tables[name]), rows)
    recorded.dispose()


def assert_holds(now, then):
    """Later versions may add fields."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_holds(now[key], value)
    elif isinstance(then, list):
        for pair in zip(now, then, strict=True):
            assert_holds(*pair)
    else:
        assert now == then


async def read_and_act(database, release):
    # With no server, no window ends, however long ago the release was.
    with closing(Engine(database, queue_limit=10)) as engine:
        for name, then in release["experiments"].items():
            experiment = await engine.snapshot(ADMIN, name)
            export = export_response(
                experiment, reading.entries(engine, ADMIN, experiment), "jsonl"
            )
            lines = [line async for chunk in export.body_iterator for line in chunk.splitlines()]
            report = reading.report_on(experiment).model_dump()

            assert_holds(
                managing.describe(experiment, ADMIN).model_dump(mode="json"), then["settings"]
            )
            assert_holds([json.loads(line) for line in lines], then["log"])
            assert_holds(
                (await reading.get_history(engine, ADMIN, name)).model_dump(mode="json"),
                then["history"],
            )
            assert [report[count] for count in COUNTS] == [
                then["report"][count] for count in COUNTS
            ]
            assert [arm["mean"] for arm in report["arms"]] == [
                arm["mean"] for arm in then["report"]["arms"]
            ]
            assert (await engine.run(Act(ADMIN, ActRequest(experiment=name)))).probability > 0

        caller = await Keyring(engine, None, may_be_open=False).identify(release["key"]["key"])
        assert (caller.role, caller.experiments) == ("reader", {"shop"})


@pytest.mark.parametrize("path", sorted(RELEASED.glob("*.json.gz")), ids=lambda path: path.name)
def test_a_released_database_opens_whole(path, database_url):
    release = json.loads(gzip.decompress(path.read_bytes()))
    with closing(Database(database_url)) as database:
        database.run(partial(upgrade, revision=path.name.partition(".")[0]))
        database.run(partial(restore, release["sql"]))
        migrate(database)
        asyncio.run(read_and_act(database, release))

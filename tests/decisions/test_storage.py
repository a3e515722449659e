"""A decision's candidates are stored once, and go when nothing names them."""

import random

import pytest
from sqlalchemy import func, select

from longarm.database import tables
from tests.support.api import eventually
from tests.support.stored import query, stored_snapshot


def scalar(api, name, table, value):
    id_ = stored_snapshot(api.database_url, name).experiment.log.experiment_id
    statement = select(value).select_from(table).where(table.c.experiment_id == id_)
    return query(api.database_url, lambda transaction: transaction.connection.scalar(statement))


def test_a_decision_among_200_arms_is_small_whatever_their_features(api):
    draw = random.Random(0)
    arms = [
        {"name": f"arm-{n}", "features": [draw.random() for _ in range(64)]} for n in range(200)
    ]
    name = api.create(arms=arms)
    api.act_many(name, 5)
    api.act(name, arms=[arm["name"] for arm in arms[::-1]])

    assert scalar(api, name, tables.arm_sets, func.count()) == 1
    assert scalar(api, name, tables.choices, func.max(func.length(tables.choices.c.choice))) < 2300
    first, *_, last = api.log(name)
    assert first["arms"] == last["arms"][::-1] == arms


@pytest.mark.thorough
def test_retention_takes_arm_sets_with_their_last_decision(api):
    name = api.create(feedback={"window_seconds": 1})
    api.act(name)
    api.act(name, arms=["x", "y"])
    api.change(name, feedback={"window_seconds": 3600})
    api.act(name, arms=["x", "y"])
    api.change(name, retention_seconds=1)
    eventually(lambda: len(api.log(name)) == 1)
    assert scalar(api, name, tables.arm_sets, func.count()) == 1

    api.act(name)
    assert [row["arms"] for row in api.log(name)] == [["x", "y"], ["a", "b"]]

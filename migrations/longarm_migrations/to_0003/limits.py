"""Converts the accounts of limits, which are now kept by arm and for one value of the limit.

What was spent so far is booked under the empty arm name. An account that spans a change of its
limit starts afresh, as the new code would have done at that change.
"""

import json
import math
from typing import Any

import sqlalchemy as sa
from alembic import op
from msgspec import msgpack

_KEYS = sa.text(
    "SELECT id, readers.generation, created_at, settings FROM readers "
    "JOIN experiments ON id = experiment_id WHERE readers.name = 'learning'"
)
_WHERE = "WHERE experiment_id = :id AND generation = :generation AND name = 'learning'"
_ROUNDING = 1e-6


def upgrade() -> None:
    connection = op.get_bind()
    for row in connection.execute(_KEYS).all():
        key = {"id": row.id, "generation": row.generation}
        blob = connection.scalar(sa.text(f"SELECT state FROM readers {_WHERE}"), key)
        try:
            if not (state := msgpack.decode(blob))["limiter"]:
                continue
            _convert(state["limiter"], json.loads(row.settings)["metrics"], row.created_at)
        except (ValueError, LookupError, TypeError):
            continue  # The state was unreadable before too, and a rebuild still repairs it.
        update = sa.text(f"UPDATE readers SET state = :state {_WHERE}")
        connection.execute(update, key | {"state": msgpack.encode(state)})


def _convert(limiter: dict[str, Any], metrics: dict[str, Any], since: int) -> None:
    accounts, standings = {}, {}
    for name, (count, total, allowed, surprise, squares, delay) in limiter["spending"].items():
        if (value := metrics.get(name, {}).get("limit")) is None:
            continue
        limit, balance = [value, 1 if metrics[name]["better"] == "lower" else -1, None], []
        accounts[name] = [limit, since]
        if count and math.isclose(allowed / count, value, rel_tol=_ROUNDING):
            errors = [surprise, squares, delay]
            accounts[name] += [0, {"": [0, count, count, total]}, [count, *errors], {}, {}, count]
            balance = [count, total, 0, *(one / count for one in errors)]
        standings[name] = [limit, balance, limiter["models"][name]["updates"]]
    limiter["spending"], limiter["planned_on"][0] = accounts, standings
    for by_metric in [limiter["models"], *(forecast[3] for forecast in limiter["sample"])]:
        for name in by_metric.keys() - accounts.keys():
            del by_metric[name]

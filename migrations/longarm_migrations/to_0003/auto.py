"""Converts the stored states of the learner `auto` from versions 1 and 2 to version 3.

Anything that version 3 recomputes from its sums, or starts afresh, is left out.
"""

from typing import Any

import numpy as np
import sqlalchemy as sa
from alembic import op

from longarm_migrations.to_0003 import auto_version_1, codec

_KEYS = sa.text("SELECT experiment_id, generation FROM readers WHERE name = 'learning'")
_WHERE = "WHERE experiment_id = :experiment_id AND generation = :generation AND name = 'learning'"
_WINDOWS, _RECORD_COLUMNS = 11, [0, 1, 0, 2, 3, *range(5, 37)]
"""Version 3 has more windows, has the weight twice, and drops column 4."""
_SURE = 12.0
_DECIDING_GAIN = 0.02


def upgrade() -> None:
    connection = op.get_bind()
    for key in [row._asdict() for row in connection.execute(_KEYS)]:
        blob = connection.execute(sa.text(f"SELECT state FROM readers {_WHERE}"), key).scalar_one()
        try:
            converted = _converted(blob)
        except (ValueError, LookupError, TypeError):
            continue  # The state was unreadable before too, and a rebuild still repairs it.
        if converted:
            update = sa.text(f"UPDATE readers SET state = :state {_WHERE}")
            connection.execute(update, {**key, "state": converted})
    # An unfinished job's saved progress holds old states too, so the job starts again.
    connection.execute(sa.text("UPDATE jobs SET replay = NULL WHERE replay IS NOT NULL"))


def _converted(blob: bytes) -> bytes | None:
    state = codec.decode(blob)
    if not {"roster", "beliefs"} & state["policy"]["learner"].keys():
        return None
    for policy in [state["policy"], *(state["limiter"] or {"models": {}})["models"].values()]:
        old = policy["learner"]
        model = auto_version_1.converted(old) if policy["version"] == 1 else _from_version_2(old)
        policy["version"], policy["learner"] = 3, {"main": model, "opening": None} if model else {}
        if model:
            record = model["arms"]["sums"]
            model["arms"]["sums"] = np.zeros((len(record), _WINDOWS, len(_RECORD_COLUMNS)))
            model["arms"]["sums"][:, -1] = record[:, _RECORD_COLUMNS]
            model["arms"]["features"] = [(b"", b"")] * len(record)
    return codec.encode(state)


def _from_version_2(old: dict[str, Any]) -> dict[str, Any] | None:
    """Convert a state of version 2. The result's `sums` have only the arms' totals, in
    old columns.
    """
    if not (old["outcomes"] or old["waiting"]):
        return None
    arms, context, waiting = old["arms"], old["context"], old["waiting"]
    dense = context["dense"]
    dense["gain"] = dense.pop("stakes")
    own_odds = _SURE if dense["gain"] > _DECIDING_GAIN else 0.0
    context |= {"in_shared": {"odds": _SURE}, "in_sparse": {"odds": _SURE}}
    context |= {"in_own": {"odds": own_odds}, "is_in_use": dense["outcomes"] > 0}
    columns = {"arms": 0, "losses": 1, "is_reported": 3, "is_timed": 4, "contexts": 5, "offered": 7}
    block = {name: [one[at] for one in waiting] for name, at in columns.items()}
    return {
        "outcomes": old["outcomes"],
        "origin": old["origin"],
        "waiting": block | {"features": [(b"", b"")] * len(waiting)},
        "length": 32 if old["outcomes"] else 6,
        "noise": old["noise"],
        "level": {name: old["level"][name] for name in ("now", "usual", "seen")},
        "arms": {
            "names": arms["names"],
            "sums": arms["sums"][:, -1],
            "notes": arms["notes"],
            "repeat_rate": arms["familiarity"],
        },
        "context": context,
    }

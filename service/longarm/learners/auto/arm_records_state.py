"""The records as a few arrays, which are far smaller and quicker to store than an object an arm."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import cache
from operator import attrgetter
from typing import Any

import numpy as np

from longarm.learners.auto.arm_records import ArmRecords, Belief, ForcedPulls, Population, Record
from longarm.learners.auto.clipped_mean import ClippedMean
from longarm.learners.auto.exploration import Array
from longarm.learners.auto.snapshots import revive, snapshot
from longarm.learners.auto.tail import Tail, Tally
from longarm.learners.base import State

_PARTS = {"clipped": ClippedMean, "tail": Tail, "forced_pulls": ForcedPulls, "belief": Belief}


def dump_records(known: ArmRecords) -> State:
    records = list(known.records.values())
    bands = [(row, *band) for row, r in enumerate(records) for band in r.tail.bands.items()]
    return {
        "population": snapshot(known.population),
        "new_arm_prior": snapshot(known.new_arm_prior),
        "names": list(known.records),
        **{
            part: _table([getattr(record, part) for record in records], kind)
            for part, kind in _PARTS.items()
        },
        "bands": np.array([(row, band) for row, band, _ in bands], dtype=np.int16),
        "tallies": _table([tally for _, _, tally in bands], Tally),
    }


def restore_records(state: State) -> ArmRecords:
    parts = ([kind(*row) for row in state[part].tolist()] for part, kind in _PARTS.items())
    records = [Record(*record) for record in zip(*parts, strict=True)]
    for (row, band), tally in zip(state["bands"].tolist(), state["tallies"].tolist(), strict=True):
        records[row].tail.bands[band] = Tally(*tally)
    return ArmRecords(
        dict(zip(state["names"], records, strict=True)),
        revive(Population, state["population"]),
        revive(Belief, state["new_arm_prior"]),
    )


def _table(items: Sequence[Any], kind: type) -> Array:
    return np.array(list(map(_numbers_of(kind), items)), dtype=float)


@cache
def _numbers_of(kind: type) -> Callable[[Any], tuple[float, ...]]:
    return attrgetter(*(field.name for field in fields(kind) if field.type is float))

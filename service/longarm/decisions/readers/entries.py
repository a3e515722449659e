"""Entries of the log as columns, which is how every reader takes them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import groupby
from math import nan
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from longarm.decisions.model import OBJECTIVE, Decision, Entry, OutcomeChange, Outcomes
from longarm.experiments.terms import MetricTerms
from longarm.learners.base import Arm

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


def _array(field: str, dtype: Any) -> "cached_property[Any]":
    """In a column of floats, None becomes NaN."""
    read = attrgetter(field)
    return cached_property(lambda self: np.array(list(map(read, self.decisions)), dtype))


def _list(field: str) -> "cached_property[Any]":
    read = attrgetter(field)
    return cached_property(lambda self: list(map(read, self.decisions)))


class Entries:
    """A row for each entry, in the log's order: a decision that settles, or a change to its
    results. A column is made when a reader first asks for it, and the others then share it.
    """

    def __init__(self, entries: Sequence[Entry]) -> None:
        self._entries = entries
        self.decisions = [one if isinstance(one, Decision) else one.decision for one in entries]

    def __len__(self) -> int:
        return len(self._entries)

    def where(self, rows: Bools) -> "Entries":
        if rows.all():
            return self
        return Entries([self._entries[at] for at in np.flatnonzero(rows).tolist()])

    def runs(self) -> Iterator[tuple[bool, list[Any]]]:
        """For readers that still go row by row: whether a run's entries settle, and the entries."""
        for kind, run in groupby(self._entries, type):
            yield kind is Decision, list(run)

    @cached_property
    def order(self) -> Ints:
        """Each entry's place in the log, from 1."""
        return np.array([one.settled_order for one in self._entries], np.int64)

    serial: "cached_property[Ints]" = _array("serial", np.int64)
    """A key, and no time."""
    made_at: "cached_property[Ints]" = _array("made_at", np.int64)
    settled_at: "cached_property[Floats]" = _array("settled_at", float)
    subject: "cached_property[list[str | None]]" = _list("origin.subject")
    draw: "cached_property[list[int | None]]" = _list("chosen.draw")

    arms: "cached_property[list[Sequence[Arm]]]" = _list("chosen.choice.offer.arms")
    """The candidates. Decisions among the same configured arms share one object."""
    context: "cached_property[list[Mapping[str, Any] | None]]" = _list(
        "chosen.choice.offer.context"
    )
    pending: "cached_property[Ints]" = _array("chosen.choice.offer.pending", np.int64)
    index: "cached_property[Ints]" = _array("chosen.choice.index", np.int64)
    """Of the arm that was played, among the candidates."""
    arm: "cached_property[list[str]]" = _list("chosen.choice.arm.name")
    policy_version: "cached_property[list[int | None]]" = _list("chosen.policy_version")

    holdout: "cached_property[Bools]" = _array("chosen.holdout", bool)
    compared: "cached_property[Bools]" = _array("chosen.compared", bool)
    """It counts for the lift."""
    first: "cached_property[Bools]" = _array("origin.first", bool)
    """It is its subject's first decision that does."""
    is_learners: "cached_property[Bools]" = _array("chosen.is_learners", bool)
    in_shadow: "cached_property[Bools]" = _array("chosen.in_shadow", bool)

    position: "cached_property[Ints]" = _array("chosen.position", np.int64)
    is_ranked: "cached_property[Bools]" = _array("chosen.is_ranked", bool)
    is_backup: "cached_property[Bools]" = _array("chosen.is_backup", bool)
    has_slot: "cached_property[Bools]" = _array("has_slot", bool)
    swaps: "cached_property[Floats]" = _array("chosen.swaps", float)

    default: "cached_property[Floats]" = _array("default", float)
    defaulted: "cached_property[Bools]" = _array("defaulted", bool)
    """Nobody had reported the objective when it settled."""
    waits_for_window: "cached_property[Bools]" = _array("waits_for_window", bool)
    scale: "cached_property[Floats]" = _array("scale", float)
    metrics: "cached_property[list[Mapping[str, MetricTerms]]]" = _list("metrics")

    @cached_property
    def stands_in(self) -> Bools:
        """It was served in place of its subject's own decision, which has its outcomes too. So it
        is no evidence on the arms."""
        return np.zeros(len(self), bool)

    @cached_property
    def probabilities(self) -> Floats:
        """A row for each entry, with zeros after its last candidate."""
        rows = [decision.choice.probabilities for decision in self.decisions]
        matrix = np.zeros((len(rows), max(map(len, rows), default=0)))
        for at, row in enumerate(rows):
            matrix[at, : len(row)] = row
        return matrix

    @cached_property
    def settles(self) -> Bools:
        """The decision settles here. Learners take only these, and each decision has one."""
        return np.array([isinstance(one, Decision) for one in self._entries], bool)

    @cached_property
    def names(self) -> list[str]:
        """Of the outcomes that any of them sets, in the order of their first entries."""
        return list(dict.fromkeys(name for after in self._afters for name in after))

    def before(self, name: str = OBJECTIVE) -> Floats:
        """The value that the entry replaces. NaN where it replaces none."""
        befores = (one.before if isinstance(one, OutcomeChange) else {} for one in self._entries)
        return _values(befores, name)

    def after(self, name: str = OBJECTIVE) -> Floats:
        """The value that counts from this entry on. NaN where the entry leaves it as it is."""
        return _values(self._afters, name)

    @cached_property
    def _afters(self) -> list[Outcomes]:
        return [
            {OBJECTIVE: one.outcome} if isinstance(one, Decision) else one.after
            for one in self._entries
        ]


def _values(rows: Iterable[Outcomes], name: str) -> Floats:
    return np.array([row.get(name, nan) for row in rows], float)

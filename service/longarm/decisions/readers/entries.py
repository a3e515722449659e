"""Entries of the log as columns, which is how every reader takes them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from math import nan
from operator import attrgetter
from typing import Any, Generic, TypeVar

import numpy as np

from longarm.common.arrays import Bools, Floats, Ints, padded
from longarm.common.logs import Log
from longarm.decisions.ids import ids_of
from longarm.decisions.model import (
    OBJECTIVE,
    Decision,
    LogEntry,
    OutcomeChange,
    OutcomeDelta,
    Received,
)
from longarm.experiments.terms import MetricTerms
from longarm.learners.offers import Arm

T = TypeVar("T")


class _Column(Generic[T]):
    """Like `cached_property`, which before Python 3.12 takes a lock that all threads share."""

    def __init__(self, make: Callable[["Entries"], T]) -> None:
        self._make = make

    def __set_name__(self, _: type, name: str) -> None:
        self._name = name

    def __get__(self, entries: "Entries", _: type | None = None) -> T:
        column = entries.__dict__[self._name] = self._make(entries)
        return column


def _array(field: str, dtype: Any) -> _Column[Any]:
    """In a column of floats, None becomes NaN."""
    read = attrgetter(field)
    return _Column(lambda entries: np.array(list(map(read, entries.decisions)), dtype))


def _list(field: str) -> _Column[Any]:
    read = attrgetter(field)
    return _Column(lambda entries: list(map(read, entries.decisions)))


class Entries:
    """One row for each entry, in the log's order. An entry is a decision that settles, or a change
    to a decision's results.

    A column is built when a reader first asks for it, and the other readers then share it.
    """

    def __init__(self, entries: Sequence[LogEntry]) -> None:
        self._entries = entries
        self.decisions = [one if type(one) is Decision else one.decision for one in entries]  # type: ignore[union-attr]

    def __len__(self) -> int:
        return len(self._entries)

    def __getitem__(self, row: int) -> LogEntry:
        return self._entries[row]

    def between(self, start: int, stop: int) -> "Entries":
        return self if stop - start == len(self) else Entries(self._entries[start:stop])

    def where(self, rows: Bools) -> "Entries":
        if rows.all():
            return self
        return Entries([self._entries[at] for at in np.flatnonzero(rows).tolist()])

    def after_position(self, position: int) -> "Entries":
        if not self._entries or self._entries[0].settled_order > position:
            return self
        return Entries([one for one in self._entries if one.settled_order > position])

    @property
    def last_position(self) -> int:
        return self._entries[-1].settled_order

    def decision_id(self, log: Log, row: int) -> str:
        return ids_of(log, [self.decisions[row]])[0]

    serial: _Column[Ints] = _array("serial", np.int64)
    """The decision's key. It says nothing about when the decision was made."""
    made_at: _Column[Ints] = _array("made_at", np.int64)
    is_timed: _Column[Bools] = _array("made_at", bool)
    """Whether the entry is roughly in time order. Imported history may be sorted by anything."""
    settled_at: _Column[Floats] = _array("settled_at", float)
    subject: _Column[list[str | None]] = _list("subject")
    draw: _Column[list[int | None]] = _list("choice.draw")

    arms: _Column[list[Sequence[Arm]]] = _list("candidates.arms")
    """The candidate arms. Decisions among the same configured arms share one object."""
    context: _Column[list[Mapping[str, Any] | None]] = _list("choice.context")
    pending: _Column[Ints] = _array("choice.pending", np.int64)
    index: _Column[Ints] = _array("choice.index", np.int64)
    """The index of the played arm among the candidates."""
    arm: _Column[list[str]] = _list("arm")

    holdout: _Column[Bools] = _array("choice.holdout", bool)
    compared: _Column[Bools] = _array("choice.compared", bool)
    """Whether the decision counts for the lift."""
    first: _Column[Bools] = _array("choice.first", bool)
    """Whether this is the subject's first decision that counts for the lift."""
    stands_in: _Column[Bools] = _array("choice.stands_for", bool)
    """Whether the decision is a stand-in, served in place of its subject's own decision. Its
    outcomes are also credited to that decision, so it is not evidence about the arms."""

    position: _Column[Ints] = _array("position", np.int64)
    has_slot: _Column[Bools] = _array("choice.slot", bool)
    swaps: _Column[Floats] = _array("choice.swaps", float)

    default: _Column[Floats] = _array("choice.default", float)
    metrics: _Column[list[Mapping[str, MetricTerms]]] = _list("choice.metrics")

    @_Column
    def order(self) -> Ints:
        """Each entry's place in the log, from 1."""
        return np.array([one.settled_order for one in self._entries], np.int64)

    @_Column
    def probabilities(self) -> Floats:
        """A row for each entry, with zeros after its last candidate."""
        return padded([one.choice.probabilities for one in self.decisions])

    @_Column
    def settles(self) -> Bools:
        """Whether the decision settles at this entry. Each decision has exactly one such entry."""
        return np.array([type(one) is Decision for one in self._entries], bool)

    @_Column
    def deliveries(self) -> list[int]:
        return [
            one.received.delivery if type(one) is Decision else one.change.delivery  # type: ignore[union-attr]
            for one in self._entries
        ]

    @_Column
    def changes(self) -> dict[int, OutcomeDelta]:
        """The change in each row that is not a decision's settling."""
        changes = enumerate(self._changes(reported=True)) if self._has_changes else ()
        return {row: one for row, one in changes if one}

    @_Column
    def results(self) -> "Entries":
        """The entries, except those that only give a running total before the decision settles."""
        left_out = {row for row, one in self.changes.items() if one.so_far}
        return Entries([one for row, one in enumerate(self._entries) if row not in left_out])

    @_Column
    def teaches(self) -> Bools:
        choices = [one.choice for one in self.decisions]
        return np.array([not (one.holdout or one.repeats_offer) for one in choices], bool)

    @_Column
    def in_shadow(self) -> Bools:
        return np.array([one.choice.agreement is not None for one in self.decisions], bool)

    @_Column
    def is_ranked(self) -> Bools:
        return np.array([one.choice.group and one.is_ranked for one in self.decisions], bool)

    @_Column
    def is_backup(self) -> Bools:
        return np.array([one.position and one.is_backup for one in self.decisions], bool)

    @_Column
    def is_learners(self) -> Bools:
        """Whether the arm was drawn from the learner's own distribution."""
        return ~(self.holdout | self.in_shadow | self.is_backup)

    @_Column
    def waits_for_window(self) -> Bools:
        choices = [one.choice for one in self.decisions]
        return np.array([one.sums or one.default is not None for one in choices], bool)

    @_Column
    def scale(self) -> Floats:
        return np.array([one.scale for one in self._credited], float)

    @_Column
    def defaulted(self) -> Bools:
        """Whether the objective had no feedback when the decision settled."""
        return np.array([value is None for value in self._at_settling], bool)

    @_Column
    def names(self) -> list[str]:
        """The names of the outcomes that these entries set, in order of first appearance."""
        if not self._has_changes:
            return [OBJECTIVE]
        changes = self._changes(reported=False)
        each = ((OBJECTIVE,) if one is None else one.after for one in changes)
        return list(dict.fromkeys(chain.from_iterable(each)))

    def before(self, name: str = OBJECTIVE) -> Floats:
        """The value that the entry replaces. NaN where it replaces none."""
        if not self._has_changes:
            return np.full(len(self), nan)
        changes = self._changes(reported=False)
        return np.array([one and one.before.get(name) for one in changes], float)

    def after(self, name: str = OBJECTIVE) -> Floats:
        """The value that counts from this entry on. NaN where the entry leaves it as it is."""
        if not self._has_changes:
            return self._settled_values if name == OBJECTIVE else np.full(len(self), nan)
        changes = self._changes(reported=False)
        values = np.array([one and one.after.get(name) for one in changes], float)
        return np.where(self.settles, self._settled_values, values) if name == OBJECTIVE else values

    @_Column
    def are_sampled(self) -> bool:
        """Whether any of the outcomes came with a `sample_rate`."""
        return any([one.rates for one in self._credited])  # noqa: C419 - twice as fast

    def weights(self, name: str = OBJECTIVE) -> Floats:
        """The sampling weight of each value, which is 1 over its `sample_rate`."""
        if not self.are_sampled:
            return np.ones(len(self.decisions))
        rates = np.array([one.rates.get(name, 1.0) for one in self._credited])
        # A rate that comes with a later entry must not affect a replay of this entry.
        return np.where(np.isnan(self.after(name)), 1.0, 1 / rates)

    @_Column
    def reported_changes(self) -> Sequence[OutcomeDelta | None]:
        """Each entry's change, or None where the decision settles. Outcomes stay with the decision
        that they were reported for, even a stand-in, which is how the totals count them."""
        return self._changes(reported=True)

    @_Column
    def reported_at_settling(self) -> list[float | None]:
        """The objective that was reported for the decision itself when it settled. None if it
        settled only on a stand-in's feedback."""
        values = _objectives_at_settling([one.received for one in self.decisions])
        if None not in values:
            return values
        return [
            (one.choice.default or 0.0) if value is None and waits else value
            for one, value, waits in zip(
                self.decisions, values, self.waits_for_window.tolist(), strict=True
            )
        ]

    @_Column
    def _has_changes(self) -> bool:
        return OutcomeChange in map(type, self._entries)

    def _changes(self, reported: bool) -> list[OutcomeDelta | None]:
        own = [one.change if isinstance(one, OutcomeChange) else None for one in self._entries]
        return own if reported else [one and (one.with_stand_ins or one) for one in own]

    @_Column
    def _credited(self) -> list[Received]:
        return [one.received.with_stand_ins or one.received for one in self.decisions]

    @_Column
    def _at_settling(self) -> list[float | None]:
        return _objectives_at_settling(self._credited)

    @_Column
    def _settled_values(self) -> Floats:
        pairs = zip(self.decisions, self._at_settling, strict=True)
        values = [(one.choice.default or 0.0) if value is None else value for one, value in pairs]
        return np.array(values, float)


def _objectives_at_settling(received: Iterable[Received]) -> list[float | None]:
    return [
        (one.outcomes if one.at_settling is None else one.at_settling).get(OBJECTIVE)
        for one in received
    ]

"""The base class of the readers that keep the verdict's sums, for the objective and each metric.

Rows are buffered until a block is full, and are then summed together. Where a block ends depends on
the log alone, so the sums are bit for bit the same however the entries were batched.
"""

from abc import abstractmethod
from typing import Any, Generic, TypeVar

import numpy as np
from msgspec import convert
from numpy.typing import NDArray

from longarm.common.arrays import Ints
from longarm.decisions.model import OBJECTIVE
from longarm.decisions.readers.base import Reader, forget_stale_metrics
from longarm.decisions.readers.entries import Entries
from longarm.experiments.model import Experiment
from longarm.verdict.clusters import BUCKETS, subject_hashes
from longarm.verdict.rows import NO_GROUP, Observations, OutcomeRows

S = TypeVar("S")

_BLOCK_ROWS = 1_024
_BLOCK_CANDIDATES = 128 * _BLOCK_ROWS
"""A block also ends once its rows have this many candidate arms in total."""


class BlockReader(Reader, Generic[S]):
    version = 2
    checkpoint_every = _BLOCK_ROWS
    sums_type: Any

    def __init__(self, experiment: Experiment) -> None:
        super().__init__(experiment)
        self.contamination = experiment.settings.learner.false_feedback_share
        self._closed: dict[str, S] = {}
        self._rows: list[OutcomeRows] = []
        self._candidates = 0
        self._current: dict[str, S] = {}

    @abstractmethod
    def empty(self) -> S: ...

    @abstractmethod
    def added(self, name: str, sums: S, observed: Observations) -> S:
        """Return new sums that include the observations. `sums` must not be modified."""

    @abstractmethod
    def of_contexts(
        self, entries: Entries, numbers: Ints
    ) -> tuple[NDArray[np.float32], NDArray[np.int32]]:
        """The rows' `context` and `labels` columns. Each entry is passed once, in order."""

    def take(self, entries: Entries) -> None:
        is_empty = np.isnan([entries.after(name) for name in entries.names]).all(axis=0)
        # A stand-in's outcomes are already counted with its subject's own decision.
        if not len(entries := entries.where(~(entries.stands_in | is_empty))):
            return
        rows, self._current = self._rows_of(entries), {}
        while len(rows):
            room = _BLOCK_CANDIDATES - self._candidates
            fitting = int((candidates := rows.widths().cumsum()).searchsorted(room)) + 1
            end = min(fitting, _BLOCK_ROWS - sum(map(len, self._rows)))
            if end > len(rows):
                self._rows.append(rows)
                self._candidates += int(candidates[-1])
                return
            self._close(OutcomeRows.joined([*self._rows, rows[:end]]))
            self._rows, self._candidates, rows = [], 0, rows[end:]

    def current(self, name: str = OBJECTIVE) -> S:
        """The sums of everything that has been read, including the block that is still open."""
        if name not in self._current:
            rows, sums = self._open_block(), self._closed.get(name) or self.empty()
            if rows and name in rows.names:
                sums = self.added(name, sums, rows.observed(name))
            self._current[name] = sums
        return self._current[name]

    def dump(self) -> Any:
        rows = self._open_block()
        return {"closed": self._closed, "rows": rows}

    def restore(self, state: Any) -> None:
        self._closed = {
            name: restored(one, self.sums_type) for name, one in state["closed"].items()
        }
        self._rows = [restored(state["rows"], OutcomeRows)] if state["rows"] else []
        self._candidates = sum(int(part.widths().sum()) for part in self._rows)

    def _open_block(self) -> OutcomeRows | None:
        if not self._rows:
            return None
        self._rows = [OutcomeRows.joined(self._rows)]
        return self._rows[0]

    def _close(self, block: OutcomeRows) -> None:
        for name in block.names:
            sums = self._closed.get(name) or self.empty()
            self._closed[name] = self.added(name, sums, block.observed(name))
        forget_stale_metrics(self._closed, block.names)

    def _rows_of(self, entries: Entries) -> OutcomeRows:
        distinct = {id(arms): arms for arms in entries.arms}
        codes = {key: code for code, key in enumerate(distinct)}
        numbers, is_top = numbers_of(entries), entries.position == 0
        context, labels = self.of_contexts(entries, numbers)
        return OutcomeRows(
            offers=[tuple(arm.name for arm in arms) for arms in distinct.values()],
            names=entries.names,
            number=numbers,
            made_at=entries.made_at,
            offer=np.array(list(map(codes.__getitem__, map(id, entries.arms))), np.int64),
            index=entries.index,
            probabilities=entries.probabilities,
            # Arms are compared only at the first position, where each gets the same attention.
            is_play=entries.is_learners & is_top,
            group=np.where(entries.compared, entries.holdout, NO_GROUP).astype(np.int8),
            is_top=is_top,
            is_first=entries.first,
            bucket=(subject_hashes(entries.subject, numbers) % BUCKETS).astype(np.uint16),
            default=np.where(entries.waits_for_window, np.nan_to_num(entries.default), np.nan),
            context=context,
            labels=labels,
            before=np.column_stack([entries.before(name) for name in entries.names]),
            after=np.column_stack([entries.after(name) for name in entries.names]),
            weights=np.column_stack([entries.weights(name) for name in entries.names]),
        )


def numbers_of(entries: Entries) -> Ints:
    """Each request's number. A decision logged without one uses its position in the log."""
    if None not in entries.draw:
        return np.array(entries.draw, np.int64)
    draws = np.array(entries.draw, float)
    return np.where(np.isnan(draws), entries.order - 1, draws).astype(np.int64)


def restored(state: Any, kind: Any) -> Any:
    return convert(state, kind, dec_hook=lambda _, array: array)

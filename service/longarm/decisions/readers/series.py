"""One named outcome on its way into the sums behind a verdict: rows wait until a block is full.

A block ends after a fixed number of rows, so the sums do not depend on how these were batched.
"""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from msgspec import Struct, field

from longarm.common.instants import Instant
from longarm.common.values import MAX_ARMS
from longarm.learners.memory import MAX_REMEMBERED_ARMS
from longarm.statistics.arm_sums import Play
from longarm.statistics.fences import REMEMBERED, Fence, extended, fences, is_within
from longarm.statistics.lift import Visit
from longarm.statistics.predictor import Predictor
from longarm.statistics.tally import Block

S = TypeVar("S")


class Row(Struct, array_like=True):
    """What is kept of a decision until its block is full. It does not name the subject."""

    serial: Instant
    arms: tuple[str, ...]
    probabilities: Sequence[float]
    """Empty where it is no evidence on the arms."""
    played: int
    outcome: float
    is_default: bool
    holdout: bool
    bucket: int | None
    """None where it does not count for the lift."""
    first: bool
    cells: list[int]
    labels: list[str]
    times: int
    """A change is two rows: -1 times the old outcome, and once the new one."""
    is_change: bool
    is_lower: bool
    """It is below the first position of a ranking."""


Adder = Callable[[S, Block, Sequence[Row]], S]
"""Gives the sums with a block added, and leaves those that it got as they are."""


class Series(Struct, Generic[S], array_like=True):
    closed: S
    """The sums of the full blocks."""
    origin: float
    """Sums are taken from here, so that a large offset does not swamp the spread."""
    sign: int
    count: int = 0
    rows: list[Row] = []
    predictor: Predictor = field(default_factory=Predictor)
    recent: list[float] = []
    fences: list[Fence] = []
    set_aside: dict[str, int] = {}
    """By arm, the outcomes that were too extreme to believe."""

    def current(self, added: Adder[S], lies: float) -> S:
        rows = _believed(self.rows, self._fences(lies))
        return added(self.closed, self._block(rows), rows) if rows else self.closed

    def add(self, rows: Sequence[Row], added: Adder[S], lies: float) -> None:
        """Those of one decision."""
        self.rows += rows
        self.count += 1
        if self.count % _block_size(self.count) == 0:
            self._close_block(added, lies)

    def _close_block(self, added: Adder[S], lies: float) -> None:
        self.fences = self._fences(lies)
        believed = _believed(self.rows, self.fences)
        self.closed = added(self.closed, self._block(believed), believed)
        for row in believed:
            if row.cells:
                self.predictor.learn(row.cells, row.outcome)
        if lies:
            self.recent = self._recent()[-REMEMBERED:]
            for row in (row for row in self.rows if not _is_believed(row, self.fences)):
                arm = row.arms[row.played]
                if arm in self.set_aside or len(self.set_aside) < MAX_REMEMBERED_ARMS:
                    self.set_aside[arm] = self.set_aside.get(arm, 0) + row.times
        self.rows = []

    def _recent(self) -> list[float]:
        return [*self.recent, *(row.outcome for row in self.rows if row.times > 0)]

    def _fences(self, lies: float) -> list[Fence]:
        if not (lies and self.rows):
            return self.fences
        until = max(row.serial for row in self.rows)
        return extended(self.fences, Fence(until, *fences(self._recent(), lies)))

    def _block(self, rows: Sequence[Row]) -> Block:
        sign, origin = self.sign, self.origin
        plays = [
            Play(row.arms, row.probabilities, row.played, sign * (row.outcome - origin), row.times)
            if row.probabilities
            else None
            for row in rows
        ]
        guesses = [self.predictor.effect(row.cells) if row.cells else None for row in rows]
        made = [guess for guess in guesses if guess is not None]
        # Centred in each block, since a slower arm's outcomes meet a predictor that knows more.
        usual = sum(made) / max(len(made), 1)
        visits = [
            None
            if row.bucket is None
            else _visit(row, row.bucket, 0.0 if guess is None else guess - usual)
            for row, guess in zip(rows, guesses, strict=True)
        ]
        times, counts = [row.serial for row in rows], [row.times for row in rows]
        return Block(times, counts, plays, visits, [row.is_lower for row in rows], MAX_ARMS)


def _visit(row: Row, bucket: int, predicted: float) -> Visit:
    return Visit(
        row.holdout, bucket, row.first, row.outcome, predicted, row.times, not row.is_lower
    )


def _believed(rows: Sequence[Row], kept: Sequence[Fence]) -> Sequence[Row]:
    return [row for row in rows if _is_believed(row, kept)] if kept else rows


def _is_believed(row: Row, kept: Sequence[Fence]) -> bool:
    return row.is_default or is_within(kept, row.serial, row.outcome)


def _block_size(count: int) -> int:
    return 32 if count <= 2_048 else 64 if count <= 8_192 else 128

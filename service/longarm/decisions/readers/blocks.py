"""The base of the readers that keep sums for a verdict. They work on blocks of outcomes, as arrays.

A block ends after a fixed number of outcomes, so the sums do not depend on how these were batched.
"""

from abc import abstractmethod
from collections.abc import Sequence
from hashlib import blake2b
from typing import Any, Generic, TypeVar

from msgspec import Struct, convert, field

from longarm.common.instants import Instant
from longarm.common.values import MAX_ARMS
from longarm.decisions.choosing import compares_groups
from longarm.decisions.model import Decision
from longarm.decisions.readers.base import Imported, Reader
from longarm.experiments.model import Experiment
from longarm.learners.base import Arm
from longarm.learners.memory import MAX_REMEMBERED_ARMS
from longarm.statistics.arm_sums import Play
from longarm.statistics.fences import REMEMBERED, fences
from longarm.statistics.lift import BUCKETS, Visit
from longarm.statistics.predictor import Predictor, cells_of
from longarm.statistics.tally import Block

S = TypeVar("S")


class Row(Struct, array_like=True):
    """What is kept of a decision until its block is full. It does not name the subject."""

    serial: Instant
    arms: tuple[str, ...]
    probabilities: Sequence[float]
    played: int
    outcome: float
    holdout: bool
    bucket: int | None
    """None where it does not count for the lift."""
    first: bool
    cells: list[int]
    labels: list[str]


class Shared(Struct):
    count: int = 0
    rows: list[Row] = []
    origin: float | None = None
    """Sums are taken from here, so that a large offset does not swamp the spread."""
    predictor: Predictor = field(default_factory=Predictor)
    recent: list[float] = []
    set_aside: dict[str, int] = {}
    """By arm, the outcomes that were too extreme to believe."""


class BlockReader(Reader, Generic[S]):
    checkpoint_every = 256
    sums_type: Any
    predicts = False
    """It narrows the lift by the context, which takes whole blocks."""

    def __init__(self, experiment: Experiment, sums: S) -> None:
        super().__init__(experiment)
        self._settings = settings = experiment.settings
        self.sign = settings.sign
        self.shared = Shared()
        self.closed = sums
        """The sums of the full blocks."""
        self._last_arms: tuple[Sequence[Arm], tuple[str, ...]] = (), ()

    @abstractmethod
    def added(self, sums: S, block: Block, rows: Sequence[Row]) -> S:
        """It leaves `sums` as they are."""

    def labels(self, decision: Decision) -> list[str]:
        return []

    def current(self) -> S:
        """The sums of all that it has read."""
        rows = self._believed(self.shared.rows)
        return self.added(self.closed, self._block(rows), rows) if rows else self.closed

    def take(self, decisions: Sequence[Decision]) -> None:
        shared = self.shared
        for decision in decisions:
            shared.rows.append(self._row(decision))
            shared.count += 1
            if shared.count % _block_size(shared.count) == 0:
                self._close_block()

    def take_imported(self, rows: Sequence[Imported]) -> None:
        """Nobody knows how these were chosen, so they prove nothing."""

    def dump(self) -> Any:
        return self.shared, self.closed

    def restore(self, state: Any) -> None:
        self.shared = convert(state[0], Shared)
        self.closed = convert(state[1], self.sums_type, dec_hook=lambda _, array: array)

    def _row(self, decision: Decision) -> Row:
        choice, origin, shared = decision.choice, decision.origin, self.shared
        arms, context, bucket = choice.offer.arms, choice.offer.context, None
        if arms is not self._last_arms[0]:
            self._last_arms = arms, tuple(arm.name for arm in arms)
        if shared.origin is None:
            shared.origin = decision.outcome
        if compares_groups(self._settings, arms):
            bucket = _bucket(origin.subject or str(shared.count))
        is_predicted = self.predicts and origin.first and bucket is not None
        return Row(
            decision.serial,
            self._last_arms[1],
            choice.probabilities,
            choice.index,
            decision.outcome,
            decision.chosen.holdout,
            bucket,
            origin.first,
            cells_of(context) if is_predicted else [],
            self.labels(decision),
        )

    def _close_block(self) -> None:
        shared = self.shared
        believed = self._believed(shared.rows)
        self.closed = self.added(self.closed, self._block(believed), believed)
        for row in believed:
            if row.cells:
                shared.predictor.learn(row.cells, row.outcome)
        if self._settings.learner.share_of_lies:
            shared.recent = [*shared.recent, *(row.outcome for row in shared.rows)][-REMEMBERED:]
            kept = {row.serial for row in believed}
            for arm in (row.arms[row.played] for row in shared.rows if row.serial not in kept):
                if arm in shared.set_aside or len(shared.set_aside) < MAX_REMEMBERED_ARMS:
                    shared.set_aside[arm] = shared.set_aside.get(arm, 0) + 1
        shared.rows = []

    def _believed(self, rows: Sequence[Row]) -> Sequence[Row]:
        if not (rows and (lies := self._settings.learner.share_of_lies)):
            return rows
        low, high = fences([*self.shared.recent, *(row.outcome for row in rows)], lies)
        default = self._settings.feedback.default
        return [row for row in rows if low <= row.outcome <= high or row.outcome == default]

    def _block(self, rows: Sequence[Row]) -> Block:
        origin = self.shared.origin or 0.0
        guesses = {row.serial: self.shared.predictor.effect(row.cells) for row in rows if row.cells}
        # Centred in each block, since a slower arm's outcomes meet a predictor that knows more.
        usual = sum(guesses.values()) / max(len(guesses), 1)
        plays = [
            None
            if row.holdout
            else Play(row.arms, row.probabilities, row.played, self.sign * (row.outcome - origin))
            for row in rows
        ]
        visits = [
            None
            if row.bucket is None
            else Visit(
                row.holdout,
                row.bucket,
                row.first,
                row.outcome,
                guesses.get(row.serial, usual) - usual,
            )
            for row in rows
        ]
        return Block([row.serial for row in rows], plays, visits, MAX_ARMS)


def _block_size(count: int) -> int:
    return 32 if count <= 2_048 else 64 if count <= 8_192 else 128


def _bucket(subject: str) -> int:
    return blake2b(subject.encode(), digest_size=1).digest()[0] % BUCKETS

"""loss = level + arm + context + noise, where the noise's tail may be the arm's own."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from msgspec import Struct, to_builtins

from longarm.learners.auto import arms as of
from longarm.learners.auto import tails
from longarm.learners.auto.arms import Arms
from longarm.learners.auto.arrays import TINY, Array, Indices, clip
from longarm.learners.auto.beliefs import Beliefs, revised
from longarm.learners.auto.constants import C
from longarm.learners.auto.context.effects import Context
from longarm.learners.auto.context.features import Row
from longarm.learners.auto.exploration import Outlook, Setting
from longarm.learners.auto.level import Level
from longarm.learners.auto.noise import Noise
from longarm.learners.auto.shifts import Shifts
from longarm.learners.base import Offer, State, Treatment
from longarm.learners.randomness import Randomness


class Waiting(Struct, array_like=True):
    """An outcome, until its block is full."""

    arm: str
    loss: float
    probability: float
    may_lie: bool
    is_timed: bool
    row: Row
    fingerprint: float
    offered: int = 1


@dataclass
class Model:
    outcomes: int = 0
    origin: float = 0.0
    """A typical early loss, from which all are measured."""
    waiting: list[Waiting] = field(default_factory=list)
    outliers: int = 0
    """Among those that wait."""
    noise: Noise = field(default_factory=Noise)
    level: Level = field(default_factory=Level)
    shifts: Shifts = field(default_factory=Shifts)
    arms: Arms = field(default_factory=Arms)
    beliefs: Beliefs = field(default_factory=Beliefs)
    context: Context = field(default_factory=Context)

    @property
    def need(self) -> float:
        """For forced pulls: none where arms do not come back, or the context spreads the pulls."""
        return self.arms.familiarity / (1 + (self.context.dense.stakes / C.stakes) ** 2)

    @property
    def setting(self) -> Setting:
        context = self.context
        return Setting(self.need, self.arms.familiarity, context.is_in_use, context.dense.stakes)

    @property
    def radius(self) -> float:
        """No residual is an outlier only because the context's effects are large."""
        return max(self.noise.radius, C.deviations * self.context.dense.evidence.spread, TINY)

    @property
    def is_due(self) -> bool:
        count = len(self.waiting)
        if count >= C.run and count >= self.outcomes / C.block:
            return True
        # Outliers may be the start of an outage, which should not wait.
        span = C.block if self.outliers >= C.run else C.short
        # A review takes time for each arm, so it is rarer where there are many.
        return count >= span and count >= len(self.arms.names) / C.few_arms

    def dump(self) -> State:
        state: State = to_builtins(
            self, builtin_types=(bytes, np.ndarray), enc_hook=np.generic.item
        )
        return state

    def outlook(self, offers: Sequence[Offer]) -> Outlook:
        """The offers have the same number of arms."""
        beliefs, index = self.beliefs, self.arms.index
        names = [arm.name for offer in offers for arm in offer.arms]
        rows = np.array([index.get(name, -1) for name in names]).reshape(len(offers), -1)
        means = beliefs.means[rows]
        variances = beliefs.variances[rows] + self.need**2 * beliefs.hopes[rows] + TINY**2
        if self.context.is_in_use:
            effects, doubts = self.context.of_offers(offers, names)
            means += effects.reshape(rows.shape)
            variances += doubts.reshape(rows.shape)
            # An arm that shares the crowd's response to the context may well have its own.
            dense = self.context.dense
            unknown = (self.arms.familiarity - self.need) * dense.evidence.spread**2
            is_in_crowd = (dense.groups_of(names) == 0).reshape(rows.shape)
            variances += is_in_crowd * unknown / (beliefs.pulls[rows] + 1)
        figures = beliefs.noises, beliefs.explored, beliefs.probes, beliefs.pulls
        return Outlook(means, variances, *(figure[rows] for figure in figures))

    def receive(self, outcome: Waiting) -> Treatment:
        """The treatment goes by what is expected as it arrives."""
        self.waiting.append(outcome)
        row = self.arms.index.get(outcome.arm, -1)
        size = abs(outcome.loss - self.origin - self.level.now - self.beliefs.centres.item(row))
        radius = self.beliefs.radii.item(row)
        if size <= radius or not self.noise.radius:
            return Treatment.USED
        self.outliers += 1
        is_lie = outcome.may_lie and size > C.spacing * radius
        return Treatment.SKIPPED if is_lie else Treatment.CLIPPED

    def reviewed(self, contamination: float, randomness: Randomness) -> "Model":
        """Learns the block. Gives itself, or a new model if the outcome has a new unit."""
        block, self.waiting, self.outliers = self.waiting, [], 0
        names, losses = [one.arm for one in block], np.array([one.loss for one in block])
        is_timed, last_radius = all(one.is_timed for one in block), self.noise.radius
        centres = self.beliefs.centres[[self.arms.index.get(name, -1) for name in names]]
        is_stale = not last_radius or not self.arms.index.keys() >= set(names)
        rows = self.arms.admit(names, self.outcomes)
        steps = self.arms.steps(rows, losses, [(one.fingerprint, one.offered) for one in block])
        if not self.outcomes:
            self.origin = float(np.median(losses))
        elif not is_timed:  # Sorted losses make tiny steps.
            residuals = losses - self.origin - self.level.now - centres
            steps = np.where(steps > 0, np.maximum(steps, np.abs(residuals)), steps)
        if self.noise.observe(steps, losses, contamination) and is_timed and self.outcomes:
            return Model(waiting=block, noise=self.noise).reviewed(contamination, randomness)
        self.outcomes += len(block)
        if is_stale:
            self.revise(contamination)
        self._learn(block, rows, losses - self.origin, is_timed, randomness)
        self.revise(contamination)
        return self

    def revise(self, contamination: float) -> None:
        radii = self.radius, self.noise.tail_radius
        self.beliefs = revised(self.beliefs, self.arms, *radii, contamination)

    def _learn(
        self,
        block: Sequence[Waiting],
        rows: Indices,
        losses: Array,
        is_timed: bool,
        randomness: Randomness,
    ) -> None:
        arms, centres, radii = self.arms, self.beliefs.centres, self.beliefs.radii
        played = self.context.meet([one.row for one in block], [one.arm for one in block])
        losses = losses - played.effects
        if is_timed:
            level, present, contrasts = self.level.observe(rows, losses, centres, radii[-1])
        else:
            level, present = np.full(len(rows), self.level.now), np.unique(rows)
            contrasts = 1.0 * (rows[:, None] == present)
        residuals = losses - level - centres[rows]
        is_honest = np.abs(residuals) <= C.spacing * radii[rows]
        is_honest |= [not one.may_lie for one in block]
        kept = clip(residuals, radii[rows]) * is_honest

        sums = self._tallies(block, present.searchsorted(rows), len(present), residuals, kept)
        # Arms that were compared with each other share the step, and must not each take all of it.
        squares = np.square(contrasts).sum(axis=0)
        others = np.maximum(squares.sum() - squares, squares) + TINY
        sums[:, of.WEIGHT] = squares * (1 + is_timed * squares / others)
        sums[:, of.TOTAL] = kept @ contrasts + sums[:, of.WEIGHT] * centres[present]
        arms.add(present, sums, is_timed)
        if is_timed:
            self._follow(rows, losses - level, level + kept)
        bases = self.level.usual + centres[rows]
        explained = self.context.learn(
            played, bases, residuals * is_honest, self.noise, arms.familiarity, randomness
        )
        arms.shift({arm: -more for arm, more in explained.items()})

    def _tallies(
        self, block: Sequence[Waiting], places: Indices, count: int, residuals: Array, kept: Array
    ) -> Array:
        each, at = np.zeros((len(block), of.SUMS)), np.arange(len(block))
        bands = tails.band_of(residuals, self.radius)
        each[:, of.PULLS], each[:, of.SQUARES] = 1, kept**2
        each[:, of.EXPLORED] = [1 - one.probability for one in block]
        each[at, of.COUNTS.start + bands] = kept != residuals
        each[at, of.EXCESS.start + bands] = residuals - kept
        sums: Array = (np.arange(count)[:, None] == places) @ each
        return sums

    def _follow(self, rows: Indices, losses: Array, readings: Array) -> None:
        """Let go of what has stopped being true: of one arm, or perhaps of all."""
        arms, beliefs = self.arms, self.beliefs
        jumped = arms.follow_jumps(rows, losses, beliefs.centres[:-1], beliefs.radii[:-1])
        changed = np.append(jumped, arms.follow_changes(beliefs.noises[:-1], beliefs.radii[:-1]))
        if self.outcomes <= C.short:  # Until then, arms are only finding their places.
            return
        if len(changed):
            arms.unsettle(changed, (self.level.arms == changed[:, None]).mean(axis=1))
        if doubt := self.shifts.doubt(readings, beliefs.noises[-1], self.radius):
            arms.forget(doubt)
            self.context.forget(doubt)

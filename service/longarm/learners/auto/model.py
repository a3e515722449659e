"""The model of a loss: a shared level, plus the arm's mean, plus the context's effect, plus noise.

Outcomes are collected in a block. When the block is full, `_review` updates all parts of the model.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from longarm.learners.auto import arms as of
from longarm.learners.auto import beliefs as judge
from longarm.learners.auto import tails
from longarm.learners.auto.arm_features import MAX_ROW_BYTES, ArmDesign
from longarm.learners.auto.arms import ArmRecords
from longarm.learners.auto.arrays import TINY, Array, Indices, clip, totals
from longarm.learners.auto.assumptions import Assumptions
from longarm.learners.auto.beliefs import Beliefs
from longarm.learners.auto.block import Block
from longarm.learners.auto.constants import C
from longarm.learners.auto.context.drift import Drift
from longarm.learners.auto.context.effects import ContextEffects
from longarm.learners.auto.context.features import EMPTY
from longarm.learners.auto.level import Neighbours, SharedLevel
from longarm.learners.auto.means import ArmMeans, ArmPrior
from longarm.learners.auto.noise import NoiseScale
from longarm.learners.auto.shifts import LevelShifts
from longarm.learners.base import Treatment

MAX_BLOCK = 2_048
_BLOCK_BYTES = 2**18
"""The most bytes of feature keys that a block holds, so large contexts make blocks shorter."""


@dataclass
class LossModel:
    outcomes: int = 0
    changed_at: int = 0
    """How many outcomes had been learned when the last change was detected."""
    origin: float = 0.0
    """The median of the first block. It is subtracted from every loss."""
    waiting: Block = field(default_factory=Block)
    length: int = C.first_block
    """The number of outcomes at which the waiting block is full."""
    outliers: int = 0
    """The number of outliers in the waiting block."""
    outlier_rate: float = 0.0
    noise: NoiseScale = field(default_factory=NoiseScale)
    level: SharedLevel = field(default_factory=SharedLevel)
    shifts: LevelShifts = field(default_factory=LevelShifts)
    arms: ArmRecords = field(default_factory=ArmRecords)
    means: ArmMeans = field(default_factory=ArmMeans)
    beliefs: Beliefs = field(default_factory=Beliefs)
    context: ContextEffects = field(default_factory=ContextEffects)

    @property
    def radius(self) -> float:
        """The distance beyond which a residual is an outlier.

        It includes the spread that the context explains, so that large effects are not clipped.
        """
        return max(self.noise.radius, C.deviations * self.context.dense.evidence.spread, TINY)

    @property
    def context_decides(self) -> float:
        """How much the best arm depends on the context, from 0 (not at all) to 1."""
        return 1 - 1 / (1 + (self.context.gain / C.deciding_gain) ** 2)

    def take(self, block: Block, assumptions: Assumptions) -> dict[int, Treatment]:
        """Adds outcomes, and learns from each block that they fill.

        Returns the treatment of each outlier, by its index. An outcome is judged against the
        predictions at the time when it arrives.
        """
        treated: dict[int, Treatment] = {}
        start = 0
        while start < len(block):
            waiting = len(self.waiting)
            stop, is_burst = min(len(block), start + self.length - waiting), False
            for at, radii in self._outliers(block, start, stop):
                is_suspect = assumptions.contamination and block.is_reported[at]
                skips = is_suspect and radii > C.false_beyond
                treated[at] = Treatment.SKIPPED if skips else Treatment.CLIPPED
                self.outliers += 1
                # A burst of outliers may be the start of an outage, which should not wait.
                count = waiting + at + 1 - start
                expected = C.run + C.outlier_burst * self.outlier_rate * count
                if self.outliers >= expected and count >= C.block_per_arm * len(self.arms.names):
                    stop, is_burst = at + 1, True
                    break
            self.waiting.extend(block.between(start, stop))
            if is_burst or len(self.waiting) >= self.length:
                self._review(assumptions)
            start = stop
        return treated

    def catch_up(self, assumptions: Assumptions) -> None:
        """Completes a migrated state, which may lack beliefs or hold more than a block."""
        if len(self.beliefs.means) <= len(self.arms.names):
            self.revise(assumptions)
        if len(self.waiting) >= self.length:
            waiting, self.waiting = self.waiting, Block()
            self.take(waiting, assumptions)

    def erase(self, erased: Block) -> None:
        """Removes the contexts. Arms that requests bring lose their features too, since those may
        be just as personal."""
        arms, are_brought = (
            self.arms,
            self.context.is_in_use and self.arms.repeat_rate < C.fixed_arms,
        )
        brought = set(erased.features) if are_brought else set()
        self.waiting.erase(set(erased.contexts) | brought)
        arms.features = [EMPTY if row in brought else row for row in arms.features]
        vars(arms).pop("design", None)
        self.context.erase(erased, arms.repeat_rate)

    def _outliers(self, block: Block, start: int, stop: int) -> Iterator[tuple[int, float]]:
        """Yields the index of each outlier, and its distance from the prediction in radii."""
        if not self.noise.radius:
            return
        centres, radii, low, high = self._expected
        losses = enumerate(block.losses[start:stop], start)
        for at in [at for at, loss in losses if not low <= loss <= high]:
            row = self.arms.index.get(block.arms[at], -1)
            if (distance := abs(block.losses[at] - centres[row])) > radii[row]:
                yield at, distance / radii[row]

    @cached_property
    def _expected(self) -> tuple[list[float], list[float], float, float]:
        """Each arm's expected loss and radius, and a range of losses that is ordinary for all."""
        centres = self.origin + self.level.now + self.beliefs.centres
        radii = np.maximum(self.beliefs.radii, self.noise.radius)
        low, high = float(np.max(centres - radii)), float(np.min(centres + radii))
        return centres.tolist(), radii.tolist(), low, high

    def _review(self, assumptions: Assumptions) -> None:
        """Learns from the waiting block, and chooses the length of the next."""
        block, self.waiting, arms = self.waiting, Block(), self.arms
        losses, is_timed, known = np.array(block.losses), all(block.is_timed), len(arms.names)
        evicted = arms.admit(block.arms, self.outcomes)
        self.level.drop(evicted, self.beliefs.centres)
        rows = np.fromiter(map(arms.index.__getitem__, block.arms), np.int64, len(block))
        steps, do_features_vary = arms.note(rows, losses, block)
        if not self.outcomes:
            self.origin = float(np.median(losses))
        elif not is_timed:
            # Imported losses may be sorted, which makes the steps between them tiny.
            centres = self.beliefs.centres[np.where(rows < known, rows, -1)]
            residuals = losses - self.origin - self.level.now - centres
            steps = np.where(steps > 0, np.maximum(steps, np.abs(residuals)), steps)
        if assumptions.sizes_from is not None:
            # Sizes may all be equal, so their scale comes from their distance from "nothing".
            steps = np.abs(losses - assumptions.sizes_from)
            steps *= 1 if assumptions.contamination else C.size_radius
        is_stale = not self.noise.radius or len(arms.names) > known or len(evicted)
        is_new_unit = self.noise.observe(steps, losses, assumptions.contamination)
        if is_new_unit and is_timed and self.outcomes:
            noise = self.noise
            vars(self).clear()
            vars(self).update(vars(LossModel(waiting=block, noise=noise)))
            self._review(assumptions)
            return
        self.outcomes += len(block)
        if not self.context.is_in_use and (do_features_vary or self._needs_context(block)):
            self.context.start(C.size_context_odds if assumptions.is_of_sizes else 0.0)
        if is_stale:
            self.revise(assumptions)
        self._learn(block, rows, losses - self.origin, assumptions)
        self.revise(assumptions)
        self._plan_block(block)

    def _needs_context(self, block: Block) -> bool:
        """Whether the block has features that the regression on the arms' means cannot use."""
        if block.contexts.count(EMPTY) < len(block):
            return True
        if block.features.count(EMPTY) == len(block):
            return False
        come_and_go = len(self.arms.names) > 2 * max(block.offered)
        are_many = any(len(row.keys) > MAX_ROW_BYTES for row in set(block.features))
        return come_and_go or are_many or not self.arms.design.is_complete

    def _plan_block(self, last: Block) -> None:
        gain = -np.expm1(-len(last) / C.step_memory)
        self.outlier_rate += float(gain * (self.outliers / len(last) - self.outlier_rate))
        size = len(last.contexts[-1].keys) + len(last.features[-1].keys)
        longest = min(C.block_in_widths * self.level.width or MAX_BLOCK, _BLOCK_BYTES / (size + 1))
        grown = min(C.block_growth * (self.outcomes - self.changed_at), longest, MAX_BLOCK)
        usual = max(C.usual_block, C.block_per_arm * len(self.arms.names), grown)
        if self.context.drift.is_active:
            usual = max(C.drift_block, C.block_per_arm * len(self.arms.names))
        self.length = int(max(C.first_block, min(C.early_growth * self.outcomes, usual)))
        self.outliers = 0

    def revise(self, assumptions: Assumptions) -> None:
        """Recomputes the beliefs from the arms' sums."""
        arms, radius, shifts = self.arms, self.radius, self.shifts
        noises, radii = judge.noise_of(arms, radius, assumptions.is_private)
        record = np.vstack([arms.sums[:, of.RECORD], np.zeros(of.SUMS)])
        if shifts.suspicion:
            drift_variance = shifts.suspicion * shifts.variance / noises.item(-1)
            record[:-1, : of.UNFADED + 1] = arms.discounted(drift_variance)
        weights, pulls = record[:, of.WEIGHT] + 1e-9, record[:, of.PULLS].copy()
        observed = np.where(weights > 1e-6, record[:, of.TOTAL] / weights, self.beliefs.centres[-1])
        design = arms.design
        if self.context.is_in_use and arms.repeat_rate < C.fixed_arms:
            design = ArmDesign.of([EMPTY] * len(arms.names))
        prior = self._prior(float(noises[-1]), bool(len(design.fields)), assumptions)
        centres, variances, loadings = self.means.revise(observed, noises / weights, design, prior)
        tail_means, tail_variances = judge.tail_effects(arms, assumptions)
        may_have_tail = assumptions.hides_sizes or not self.noise.has_two_values
        may_have_tail &= not (assumptions.is_private or assumptions.is_of_sizes)
        # Arms with features are not searched for tails one by one. They are usually too many, and a
        # tail would show in the arms that share a feature.
        searched = self.noise.radius if may_have_tail and not len(design.fields) else 0
        self.beliefs = Beliefs(
            centres,
            noises,
            radii,
            centres + tail_means,
            variances + tail_variances,
            loadings,
            judge.unseen_tail(pulls, searched, self.outcomes),
            pulls,
            judge.probes(arms),
            judge.improvement_ratios(arms, centres, noises, radii),
        )
        vars(self).pop("_expected", None)

    def _prior(self, noise: float, has_features: bool, assumptions: Assumptions) -> ArmPrior:
        mean, least = (
            self.origin + self.level.usual + self.beliefs.centres.item(-1),
            1e-6 * self.radius,
        )
        own_share = max(self.arms.repeat_rate, C.least_repeat_rate) if self.context.is_in_use else 1
        if assumptions.sizes_from is not None:
            gap = C.size_gap * max(abs(mean - assumptions.sizes_from), noise**0.5 / 2, least)
            return ArmPrior(gap, own_share, C.sizes_alike, C.size_feature_scale)
        # For rare clicks this equals the click rate times the click's value, whatever the origin.
        rate = min(noise / (self.radius / 2), self.radius / 2)
        if assumptions.is_private:
            fraction = min(max(abs(mean), 0.1), 0.9)
            rate = fraction * (1 - fraction)
        gap = max((C.typical_gap + C.gap_in_context * self.context_decides) * rate, least)
        return ArmPrior(gap, own_share, C.effects_add_up * has_features, C.feature_scale)

    def _learn(self, block: Block, rows: Indices, losses: Array, assumptions: Assumptions) -> None:
        arms, centres, radii = self.arms, self.beliefs.centres, self.beliefs.radii
        played, is_timed = self.context.of_played(block), all(block.is_timed)
        losses, is_drifting = losses - played.effects, self.context.drift.is_active
        level, neighbours = np.full(len(rows), self.level.now), None
        if is_timed:
            needed = np.inf if is_drifting else C.level_evidence * self.beliefs.noises.item(-1)
            level, neighbours = self.level.observe(rows, losses, centres[:-1], radii[-1], needed)
        residuals = losses - level - centres[rows]
        is_true = np.ones(len(rows), bool)
        if assumptions.contamination:
            is_true = np.abs(residuals) <= C.false_beyond * radii[rows]
            is_true |= np.logical_not(block.is_reported)
        kept = clip(residuals, radii[rows]) * is_true
        sums = self._sums(rows, residuals, kept, neighbours)
        if max(block.offered) > C.many_arms:
            # An arm's first residual is mostly its distance from the other arms. Here many arms
            # have no other, so counting it as noise would dismiss every surprisingly good arm.
            is_new = arms.sums[:, of.RECORD, of.PULLS] == 0
            sums[is_new, of.SQUARES] = sums[is_new, of.PULLS] * self.beliefs.noises[-1]
        arms.add(sums, is_timed)
        if is_timed and not is_drifting:
            self._follow(rows, losses - level, level + kept)
        bases = self.level.usual + centres[rows]
        explained = self.context.learn(
            played, bases, residuals * is_true, self.noise, arms.repeat_rate, is_timed
        )
        if is_timed and self.context.is_in_use:
            unexplained = clip(kept + level - self.level.usual, radii[rows])
            self.context.drift.learn(self.context.dense, unexplained)
        elif self.context.drift.residuals.size:
            self.context.drift = Drift()
        arms.shift({arm: -more for arm, more in explained.items()})

    def _sums(
        self, rows: Indices, residuals: Array, kept: Array, neighbours: Neighbours | None
    ) -> Array:
        """Returns what the block adds to each arm's sums."""
        count = len(self.arms.names)
        sums, known = np.zeros((count, of.SUMS)), self.arms.sums[:, of.RECORD, of.WEIGHT]
        pulls = sums[:, of.PULLS] = np.bincount(rows, minlength=count)
        sums[:, of.SQUARES] = totals(rows, kept**2, count)
        weights, total = (
            neighbours.compare(rows, kept, known)
            if neighbours
            else (pulls, totals(rows, kept, count))
        )
        sums[:, of.WEIGHT], sums[:, of.TOTAL] = weights, total + weights * self.beliefs.centres[:-1]
        if len(far := np.flatnonzero(kept != residuals)):
            bands = tails.band_of(residuals[far], self.radius)
            np.add.at(sums, (rows[far], of.COUNTS.start + bands), 1)
            np.add.at(sums, (rows[far], of.EXCESS.start + bands), (residuals - kept)[far])
        return sums

    def _follow(self, rows: Indices, losses: Array, readings: Array) -> None:
        """Detects changes in single arms or in the level, and discounts what came before them."""
        arms, shifts, beliefs = self.arms, self.shifts, self.beliefs
        centres, noises, radii = beliefs.centres[:-1], beliefs.noises[:-1], beliefs.radii[:-1]
        changed = arms.follow_changes(noises, radii)
        changed = np.append(changed, arms.follow_jumps(rows, losses, centres, radii, changed))
        if len(changed):
            shares = self.level.shares(changed)
            self.level.drop(changed, centres)
        if self.outcomes <= C.settling:
            return
        noise = float(beliefs.noises[-1])
        if len(changed):
            arms.shorten_memory(changed, shares)
            self.changed_at = self.outcomes
        if shifts.suspicion and shifts.weigh(*arms.since_shift(noises)):
            arms.discount(shifts.variance / noise)
            self.changed_at = self.outcomes
        if shifts.observe(readings, noise, self.radius):
            arms.sums[:, of.SINCE_SHIFT] = 0
            drift_variance = min(C.most_context_variance, shifts.variance / noise)
            self.context.discount(drift_variance * shifts.prior / C.shift_suspicion)

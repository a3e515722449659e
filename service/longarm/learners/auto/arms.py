"""Running sums for each arm: over its whole history (its record), and over recent windows.

When a window disagrees with the record, the arm has changed, and the window replaces the record.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from zlib import crc32

import numpy as np

from longarm.learners.auto import tails
from longarm.learners.auto.arm_features import MAX_ROW_BYTES, ArmDesign
from longarm.learners.auto.arrays import TINY, Array, Indices, clip
from longarm.learners.auto.block import Block
from longarm.learners.auto.constants import C
from longarm.learners.auto.context.features import EMPTY, FeatureRow
from longarm.learners.memory import MAX_REMEMBERED_ARMS

# The columns of `ArmRecords.sums`. TOTAL / WEIGHT is the mean loss, and WEIGHT is the effective
# number of pulls behind it. UNFADED is the sum of the squared weights, which gives the variance of
# TOTAL once older pulls have faded. SQUARES sums the squared residuals. For each band of outliers,
# COUNTS has their number and EXCESS the total that was clipped off.
WEIGHT, TOTAL, UNFADED, PULLS, SQUARES = range(5)
COUNTS = slice(5, 5 + tails.BANDS)
EXCESS = slice(COUNTS.stop, COUNTS.stop + tails.BANDS)
SUMS = EXCESS.stop

WINDOWS, SINCE_SHIFT, RECORD = slice(-2), -2, -1

# The columns of `ArmRecords.notes`. FINGERPRINT is a hash of the arm's latest features. After a
# change, FORGETTING is the rate at which the arm's sums fade, and LOST_SHARE is the share of
# traffic that the arm had before. LATEST holds its last few losses, less the level and the
# context's effect.
PLAYED_AT, FINGERPRINT, FORGETTING, LOST_SHARE, LAST_LOSS = range(5)
LATEST = slice(5, None)


@dataclass
class ArmRecords:
    names: list[str] = field(default_factory=list)
    features: list[FeatureRow] = field(default_factory=list)
    """Each arm's latest features, or `EMPTY` if they are too many to keep."""
    sums: Array = field(default_factory=lambda: np.zeros((0, len(C.arm_windows) + 2, SUMS)))
    """Indexed by arm, window and column."""
    notes: Array = field(default_factory=lambda: np.zeros((0, LATEST.start + C.run)))
    repeat_rate: float = 1.0
    """How often the played arm has been played before with the same features.

    Where arms do not come back, exploring a particular arm teaches nothing. The rate is also scaled
    down in a large catalogue, where features say more than names.
    """

    @cached_property
    def index(self) -> dict[str, int]:
        return {name: at for at, name in enumerate(self.names)}

    @cached_property
    def design(self) -> ArmDesign:
        return ArmDesign.of(self.features)

    def admit(self, names: Sequence[str], now: int) -> Indices:
        """Gives each new arm a row. Past the limit, new arms replace those played longest ago.

        Returns the rows whose arms were replaced.
        """
        distinct = dict.fromkeys(names)
        self.notes[[self.index[name] for name in distinct if name in self.index], PLAYED_AT] = now
        if not (new := [name for name in distinct if name not in self.index]):
            return np.zeros(0, np.int64)
        added = min(len(new), MAX_REMEMBERED_ARMS - len(self.names))
        idle = self.notes[:, PLAYED_AT].argsort(kind="stable")[: len(new) - added]
        rows = [*range(len(self.names), len(self.names) + added), *idle]
        if added:
            self.names += [""] * added
            self.features += [EMPTY] * added
            self.sums = np.pad(self.sums, [(0, added), (0, 0), (0, 0)])
            self.notes = np.pad(self.notes, [(0, added), (0, 0)])
        for row, name in zip(rows, new, strict=True):
            self.names[row], self.features[row] = name, EMPTY
        self.sums[rows], self.notes[rows] = 0, 0
        self.notes[rows, LAST_LOSS:], self.notes[rows, PLAYED_AT] = np.nan, now
        del self.index
        vars(self).pop("design", None)
        return idle

    def note(self, rows: Indices, losses: Array, block: Block) -> tuple[Array, bool]:
        """Records the latest losses and features.

        Returns each loss's distance from the same arm's previous loss, and whether most arms'
        features changed between their plays.
        """
        prints = self._fingerprints(rows, block.features)
        order = rows.astype(np.int16).argsort(kind="stable")
        own, figures = rows[order], np.column_stack([losses, prints])[order]
        is_first = np.append(True, own[1:] != own[:-1])
        is_last, columns = np.append(is_first[1:], True), [LAST_LOSS, FINGERPRINT]
        previous = np.empty_like(figures)
        previous[order[1:]] = figures[:-1]
        previous[order[is_first]] = self.notes[own[is_first, None], columns]
        self.notes[own[is_last, None], columns] = figures[is_last]

        is_new, is_same = np.isnan(previous[:, 0]), previous[:, 1] == prints
        repeats = 1.0 * np.where(is_new, len(self.names) <= C.small_catalogue, is_same)
        if prints.any():
            repeats *= np.where(
                prints, np.minimum(1, C.small_catalogue / np.array(block.offered)), 1
            )
        gain = -np.expm1(-len(rows) / C.repeat_memory)
        self.repeat_rate += float(gain * (repeats.mean() - self.repeat_rate))
        return np.abs(losses - previous[:, 0]), bool(np.mean(~is_new & ~is_same) > 1 / 2)

    def _fingerprints(self, rows: Indices, features: Sequence[FeatureRow]) -> Array:
        """Returns a hash of each row of features, and stores each arm's latest features."""
        if features.count(EMPTY) == len(features) and not self.notes[:, FINGERPRINT].any():
            return np.zeros(len(rows))
        for row, latest in dict(zip(rows.tolist(), features, strict=True)).items():
            kept = latest if len(latest.keys) <= MAX_ROW_BYTES else EMPTY
            if kept != self.features[row]:
                self.features[row] = kept
                vars(self).pop("design", None)
        prints = {one: crc32(one.values, crc32(one.keys)) for one in set(features)}
        return np.array(list(map(prints.__getitem__, features)), float)

    def add(self, sums: Array, is_timed: bool) -> None:
        """Adds a block's sums. Outcomes whose time is unknown enter the record but no window."""
        sums[:, UNFADED] = sums[:, WEIGHT]
        if not is_timed:
            self.sums[:, RECORD] += sums
            return
        if (forgotten := sums[:, PULLS].sum() * self.notes[:, FORGETTING]).any():
            self._fade(np.exp(-forgotten)[:, None])
            self.notes[:, FORGETTING] /= 1 + C.memory_growth * forgotten
        self._fade(np.exp(-sums[:, WEIGHT, None] / [*C.arm_windows, np.inf, np.inf]))
        self.sums += sums[:, None]

    def _fade(self, kept: Array) -> None:
        self.sums *= kept[..., None]
        self.sums[..., UNFADED] *= kept

    def shift(self, by: dict[str, float]) -> None:
        """Adds a constant to the past losses of each named arm."""
        for row, distance in ((self.index[name], by[name]) for name in by.keys() & self.index):
            self.sums[row, :, TOTAL] += distance * self.sums[row, :, WEIGHT]
            self.notes[row, LATEST] += distance

    def since_shift(self, noises: Array) -> tuple[Array, Array]:
        """Returns how far each arm's mean has moved since the level shifted, and the variance."""
        since = self.sums[:, SINCE_SHIFT, [WEIGHT, TOTAL]]
        both = np.array([since, self.sums[:, RECORD, [WEIGHT, TOTAL]] - since])
        weights = np.maximum(both[..., 0], 1e-6)
        means = both[..., 1] / weights
        return means[0] - means[1], noises * (1 / weights).sum(axis=0)

    def discounted(self, drift_variance: float) -> Array:
        """Returns the first three columns of each record, with less weight on what came before the
        last shift.

        `drift_variance` is how far the means may have moved then, as a share of the noise's
        variance.
        """
        since = self.sums[:, SINCE_SHIFT, : UNFADED + 1]
        before = self.sums[:, RECORD, : UNFADED + 1] - since
        record: Array = since + before / (
            1 + drift_variance * np.maximum(before[:, WEIGHT, None], 0)
        )
        return record

    def discount(self, drift_variance: float) -> None:
        figures, record = self.sums[..., : UNFADED + 1], self.discounted(drift_variance)[:, None]
        is_longer = figures[..., WEIGHT] >= record[..., WEIGHT]
        figures[:] = np.where(is_longer[..., None], record, figures)

    def surprises(self, noises: Array, radii: Array) -> Array:
        """Returns the signed log likelihood ratio of a change, by arm and window."""
        weights = self.sums[..., WEIGHT] + 1e-9
        means = self.sums[..., TOTAL] / weights
        departures, weights = means[:, WINDOWS] - means[:, RECORD, None], weights[:, WINDOWS]
        variances = noises[:, None] * self.sums[:, WINDOWS, UNFADED] / weights**2
        # This is the range term of Bernstein's inequality. Without it, two clicks in a row would
        # look like a change.
        variances += radii[:, None] / 6 * np.abs(departures) / weights
        ratios: Array = departures * np.abs(departures) / (2 * variances + TINY**2)
        return ratios

    def follow_changes(self, noises: Array, radii: Array) -> Indices:
        """Replaces the record of each arm that has changed by a window. Returns those arms."""
        sums = self.sums
        in_tails = tails.surprise(sums[..., COUNTS], sums[..., PULLS])[:, WINDOWS]
        weights = sums[:, WINDOWS, WEIGHT] + 1e-9
        evidence = np.maximum(np.abs(self.surprises(noises, radii)), in_tails)
        # A long record holds many such windows, so this corrects for multiple tests.
        evidence -= np.log(np.maximum(sums[:, RECORD, WEIGHT, None] / weights, 1))
        changed = np.flatnonzero(evidence.max(axis=1) > C.change_evidence)
        for row in changed:
            window = evidence[row].argmax()
            sums[row, window:] = sums[row, window]
        return changed

    def follow_jumps(
        self, rows: Indices, losses: Array, centres: Array, radii: Array, changed: Indices
    ) -> Indices:
        """Restarts each arm whose latest losses are all outliers on one side, and returns them."""
        latest = self.notes[:, LATEST]
        for row in np.flatnonzero(np.bincount(rows)).tolist():
            latest[row] = np.concatenate([latest[row], losses[rows == row]])[-C.run :]
        offsets = latest[:, ::-1] - centres[:, None]
        runs = (np.array([offsets, -offsets]) > radii[:, None]).cumprod(axis=2).sum(axis=2).max(0)
        # A new arm has little history to contradict the outliers, so two of them are enough.
        needed = self.sums[:, RECORD, PULLS].clip(2, C.run)
        needed[changed] = C.run_after_change
        jumped = np.flatnonzero(runs >= needed)
        for row in jumped.tolist():
            own = latest[row, -runs[row] :]
            centre = np.sort(own)[(len(own) - 1) // 2]
            residuals = clip(own - centre, radii[row])
            self.sums[row] = 0
            self.sums[row, :, [WEIGHT, UNFADED, PULLS]] = len(own)
            self.sums[row, :, TOTAL] = len(own) * centre + residuals.sum()
            self.sums[row, :, SQUARES] = residuals @ residuals
        return jumped

    def shorten_memory(self, changed: Indices, shares: Array) -> None:
        """Makes arms that have changed forget faster, since they may change back."""
        self.notes[changed, FORGETTING] = 1 / C.changed_memory
        self.notes[changed, LOST_SHARE] = np.maximum(self.notes[changed, LOST_SHARE], shares)
        self.notes[:, LOST_SHARE] /= max(1, self.notes[:, LOST_SHARE].sum())

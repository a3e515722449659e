"""What is known of each arm by its name: sums over several windows, of which the last counts.

When a shorter window disagrees with the last, the arm has changed, and that one takes its place.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from longarm.learners.auto import tails
from longarm.learners.auto.arrays import TINY, Array, Indices, clip
from longarm.learners.auto.constants import C
from longarm.learners.memory import MAX_REMEMBERED_ARMS

# The weight is how many pulls' worth of comparison with other arms the total holds.
# An arm has been explored by each pull, as far as that pull was unlikely.
WEIGHT, TOTAL, PULLS, SQUARES, EXPLORED = range(5)
COUNTS = slice(5, 5 + tails.BANDS)
EXCESS = slice(COUNTS.stop, COUNTS.stop + tails.BANDS)
SUMS = EXCESS.stop

# The fingerprint is of its last features. The latest losses are less the level and the context.
# An arm that changes starts to forget, and has fallen by the share of traffic that it then had.
PLAYED_AT, FINGERPRINT, FORGETTING, FALLEN, LAST_LOSS = range(5)
LATEST = slice(5, None)


@dataclass
class Arms:
    names: list[str] = field(default_factory=list)
    sums: Array = field(default_factory=lambda: np.zeros((0, C.windows + 1, SUMS)))
    """By arm and window."""
    notes: Array = field(default_factory=lambda: np.zeros((0, LATEST.start + C.run)))
    familiarity: float = 1.0
    """How often a played arm was played before, with the same features. Where arms do not come
    back, exploring one for its own sake teaches nothing. It teaches little in a large catalogue,
    whose features say more than the names."""

    @cached_property
    def index(self) -> dict[str, int]:
        return {name: at for at, name in enumerate(self.names)}

    def admit(self, names: Sequence[str], now: int) -> Indices:
        """Gives their rows. Past the limit, new arms take those of the arms played longest ago."""
        distinct = dict.fromkeys(names)
        self.notes[[self.index[name] for name in distinct if name in self.index], PLAYED_AT] = now
        if new := [name for name in distinct if name not in self.index]:
            added = min(len(new), MAX_REMEMBERED_ARMS - len(self.names))
            idle = self.notes[:, PLAYED_AT].argsort(kind="stable")[: len(new) - added]
            rows = [*range(len(self.names), len(self.names) + added), *idle]
            if added:
                self.names += [""] * added
                self.sums = np.pad(self.sums, [(0, added), (0, 0), (0, 0)])
                self.notes = np.pad(self.notes, [(0, added), (0, 0)])
            for row, name in zip(rows, new, strict=True):
                self.names[row] = name
            self.sums[rows], self.notes[rows] = 0, 0
            self.notes[rows, LAST_LOSS:], self.notes[rows, PLAYED_AT] = np.nan, now
            del self.index
        return np.array([self.index[name] for name in names])

    def steps(self, rows: Indices, losses: Array, plays: Sequence[tuple[float, int]]) -> Array:
        """Note each outcome, and give its distance from the same arm's last.

        A play has the fingerprint of its arm's features, and the number of arms on offer.
        """
        steps, are_few, familiarity = [], len(self.names) <= C.block, self.familiarity
        last_losses, fingerprints = self.notes[:, [LAST_LOSS, FINGERPRINT]].T.tolist()
        for row, loss, (fingerprint, offered) in zip(
            rows.tolist(), losses.tolist(), plays, strict=True
        ):
            steps.append(step := abs(loss - last_losses[row]))
            is_familiar = fingerprints[row] == fingerprint if step >= 0 else are_few
            share = min(1, C.block / offered) if fingerprint else 1
            familiarity += (is_familiar * share - familiarity) / C.block
            last_losses[row], fingerprints[row] = loss, fingerprint
        self.notes[:, LAST_LOSS], self.notes[:, FINGERPRINT] = last_losses, fingerprints
        self.familiarity = familiarity
        return np.array(steps)

    def add(self, rows: Indices, sums: Array, is_timed: bool) -> None:
        """Outcomes of no known time are nobody's latest, so they enter the last window alone."""
        if not is_timed:
            self.sums[rows, -1] += sums
            return
        if (forgotten := sums[:, PULLS].sum() * self.notes[:, FORGETTING]).any():
            self.sums *= np.exp(-forgotten)[:, None, None]
            self.notes[:, FORGETTING] /= 1 + C.settling * forgotten
        windows = np.append(C.spacing ** np.arange(1, C.windows + 1), np.inf)
        kept = np.exp(-sums[:, WEIGHT, None] / windows)
        self.sums[rows] = self.sums[rows] * kept[..., None] + sums[:, None]

    def shift(self, by: dict[str, float]) -> None:
        for row, distance in ((self.index[name], by[name]) for name in by.keys() & self.index):
            self.sums[row, :, TOTAL] += distance * self.sums[row, :, WEIGHT]
            self.notes[row, LATEST] += distance

    def forget(self, doubt: float) -> None:
        self.sums[:, :, [WEIGHT, TOTAL]] /= 1 + doubt * self.sums[:, :, WEIGHT, None]

    def departures(self, noises: Array) -> tuple[Array, Array]:
        """By arm and window: how far its mean is from the last window's, and the standard error."""
        weights = self.sums[:, :, WEIGHT] + 1e-9
        means = self.sums[:, :, TOTAL] / weights
        return means - means[:, -1:], np.sqrt(noises[:, None] / weights) + TINY

    def follow_changes(self, noises: Array, radii: Array) -> Indices:
        """Gives the arms that have changed."""
        departures, errors = self.departures(noises)
        # Bernstein's term, without which two clicks in a row would be a change.
        slack = radii[:, None] / (self.sums[:, :, WEIGHT] + 1e-9)
        deviations = (np.abs(departures) - slack) / errors
        deviations = np.maximum(
            deviations, tails.surprise(self.sums[:, :, COUNTS], self.sums[:, :, PULLS])
        )
        changed = np.flatnonzero(deviations.max(axis=1) > C.alarm)
        for row in changed:
            window = deviations[row].argmax()
            self.sums[row, window:] = self.sums[row, window]
        return changed

    def follow_jumps(self, rows: Indices, losses: Array, centres: Array, radii: Array) -> Indices:
        """An arm whose latest losses are all outliers on one side starts again from those."""
        latest = self.notes[:, LATEST]
        for row in set(rows.tolist()):
            latest[row] = np.concatenate([latest[row], losses[rows == row]])[-C.run :]
        offsets, counts = latest - centres[:, None], np.isfinite(latest).sum(axis=1)
        # A new arm has no past to weigh against them, so two will do.
        outliers = np.maximum(
            *(np.sum(side > radii[:, None], axis=1) for side in (offsets, -offsets))
        )
        jumped = np.flatnonzero(
            (outliers == counts) & (counts >= self.sums[:, -1, PULLS].clip(2, C.run))
        )
        for row in jumped:
            own = latest[row, -counts[row] :]
            centre = np.sort(own)[(len(own) - 1) // 2]
            residuals = clip(own - centre, radii[row])
            self.sums[row] = 0
            self.sums[row, :, [WEIGHT, PULLS, EXPLORED]] = len(own)
            self.sums[row, :, TOTAL] = len(own) * centre + residuals.sum()
            self.sums[row, :, SQUARES] = residuals @ residuals
        return jumped

    def unsettle(self, changed: Indices, shares: Array) -> None:
        """What has changed may change back."""
        self.notes[changed, FORGETTING] = C.settling / C.medium
        self.notes[changed, FALLEN] = np.maximum(self.notes[changed, FALLEN], shares)
        self.notes[:, FALLEN] /= max(1, self.notes[:, FALLEN].sum())

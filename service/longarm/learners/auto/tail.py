"""One arm's outliers: how often each size came, and how much was clipped off."""

import math
from dataclasses import dataclass, field

_LAST_BAND = 16
_LONGEST_RUN = 2
_SURPRISE = 6.0


def band_of(residual: float, radius: float) -> int:
    """±1 from one radius to four, ±2 up to sixteen, and so on. Negative bands are good news."""
    band = min(_LAST_BAND, 1 + int(math.log(abs(residual) / radius, 4)))
    return band if residual > 0 else -band


@dataclass(slots=True)
class Tally:
    count: float = 0.0
    excess: float = 0.0
    recent_count: float = 0.0
    recent_excess: float = 0.0


@dataclass(slots=True)
class Tail:
    pulls: float = 0.0
    recent_pulls: float = 0.0
    run: float = 0.0
    """How many outliers in a row fell on the same side, with that side's sign."""
    bands: dict[int, Tally] = field(default_factory=dict)

    def observe(self, residual: float, excess: float, radius: float) -> None:
        self.pulls += 1
        self.recent_pulls += 1
        if not excess:
            self.run = 0.0
            return
        side = math.copysign(1, excess)
        self.run = self.run + side if self.run * side > 0 else side
        # A longer run means that the arm has changed, and its mean will follow it.
        if abs(self.run) <= _LONGEST_RUN:
            tally = self.bands.setdefault(band_of(residual, radius), Tally())
            tally.count += 1
            tally.recent_count += 1
            tally.excess += excess
            tally.recent_excess += excess

    def age(self, kept: float) -> None:
        """Fade the recent tallies; but first drop the older ones, if the two disagree."""
        if self.bands and (self._has_changed(side=1) or self._has_changed(side=-1)):
            self.pulls = self.recent_pulls
            for tally in self.bands.values():
                tally.count, tally.excess = tally.recent_count, tally.recent_excess
        self.recent_pulls *= kept
        for tally in self.bands.values():
            tally.recent_count *= kept
            tally.recent_excess *= kept

    def _has_changed(self, side: int) -> bool:
        """A likelihood-ratio test on each band together with those beyond it."""
        if self.recent_pulls < 1 or self.pulls - self.recent_pulls < 1:
            return False
        share = self.recent_pulls / self.pulls
        count = recent = 0.0
        for band in sorted((side * band for band in self.bands if side * band > 1), reverse=True):
            count += self.bands[side * band].count
            recent += self.bands[side * band].recent_count
            older = count - recent
            if (
                _log_ratio(recent, count * share) + _log_ratio(older, count * (1 - share))
                > _SURPRISE
            ):
                return True
        return False


def _log_ratio(seen: float, expected: float) -> float:
    return seen * math.log(seen / expected) if seen > 1e-9 else 0.0

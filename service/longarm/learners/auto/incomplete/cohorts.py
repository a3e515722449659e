"""Sums of feedback, by arm and by the period in which the decision was made (its cohort)."""

from dataclasses import dataclass, field
from functools import cached_property
from math import exp, log

import numpy as np

from longarm.common.instants import SECOND, Instant
from longarm.learners.auto.arrays import TINY, Array
from longarm.learners.auto.constants import C
from longarm.learners.auto.incomplete.ratios import Ratios, ratios_of
from longarm.learners.offers import Offers
from longarm.learners.outcomes import Revision

MAX_ARMS = 64
_MOST_COHORTS = 32

# The columns of the sums. OWN is the total of an arm's feedback, and EXPECTED is the total that its
# probabilities alone would give it. SQUARES sums the squared feedback. REPORTS counts the decisions
# that have feedback, and DELAYS sums the time until each one's first.
OWN, EXPECTED, SQUARES, REPORTS, DELAYS = range(5)


def _no_sums() -> Array:
    return np.zeros((0, 0, DELAYS + 1))


@dataclass
class Cohorts:
    names: list[str] = field(default_factory=list)
    width: int = SECOND
    starts: list[Instant] = field(default_factory=list)
    sums: Array = field(default_factory=_no_sums)
    """Indexed by cohort, arm and column."""
    used: Array = field(default_factory=_no_sums)
    """A copy of the sums as of `now`, from which the ratios are fitted. It is refreshed in steps.
    """
    unused: int = 0
    """How many pieces of feedback have come since that copy."""
    now: Instant = 0
    horizon: float = 0.0
    """The age at which a decision stops taking feedback."""
    log_size: float = 0.0
    """The mean logarithm of the size of the feedback."""
    sized: int = 0
    total: float = 0.0
    """The total of the clipped feedback in `used`, in the losses' unit."""

    def add(self, revision: Revision, origin: float, horizon: float) -> bool:
        """Adds feedback whose losses are measured from `origin`. Returns whether the ratios
        changed."""
        choice = revision.choice
        arms = [arm.name for arm in choice.offer.arms[: MAX_ARMS + 1]]
        if choice.probability == 1 or not self._admit(arms):
            return False
        before, after = self._sizes(revision.before - origin, revision.after - origin)
        cohorts = self.width, len(self.starts)
        sums, rows = self._cohort(revision.made_at), list(map(self.names.index, arms))
        sums[rows, EXPECTED] += np.multiply(choice.probabilities, after - before)
        is_first, delay = bool(after and not before), max(revision.at - revision.made_at, 0)
        own = after - before, 0, after**2 - before**2, is_first, is_first * delay
        sums[rows[choice.index]] += own
        self.unused += 1
        is_due = self.unused > C.ratio_refit * self.used[..., REPORTS].sum()
        if is_due := is_due or cohorts != (self.width, len(self.starts)):
            self.now, self.horizon = revision.at, horizon
            self._use()
        return bool(is_due)

    def drop_until(self, made_at: Instant) -> bool:
        """Drops the cohorts up to this time, and returns whether there were any."""
        if done := sum(start + self.width // 2 <= made_at for start in self.starts):
            kept = np.flatnonzero(self.sums[done:].any(axis=(0, 2))).tolist()
            self.names, self.sums = [self.names[at] for at in kept], self.sums[done:, kept]
            self.starts = self.starts[done:]
            self.width = self.width if self.starts else SECOND
            self._use()
        return bool(done)

    def of(self, offers: Offers) -> Ratios:
        """Returns a row of ratios for each offer. The offers must have the same number of arms."""
        assert self.ratios
        (means, variances), (sets, numbers) = self.ratios, offers.arm_sets()
        index = {name: at for at, name in enumerate(self.names[: len(means)])}
        rows = np.array([[index.get(arm.name, -1) for arm in arms] for arms in sets])[numbers]
        return Ratios(np.append(means, 1)[rows], np.append(variances, 1 / TINY**0.5)[rows])

    @cached_property
    def ratios(self) -> Ratios | None:
        used = self.used
        total, reports = used[..., OWN].sum(), used[..., REPORTS].sum(axis=0)
        if reports.sum() < C.fewest_reports or not total:
            return None
        # Convert the totals to counts of equal-sized events that would have the same variance.
        size = max(used[..., SQUARES].sum() / abs(total), TINY) * np.sign(total)
        counts, expected = (np.maximum(used[..., at] / size, 0) for at in (OWN, EXPECTED))
        slowest = np.max(used[..., DELAYS].sum(axis=0) / np.maximum(reports, 1)) + 1
        ages = np.maximum(self.now - np.array(self.starts) - self.width / 2, 0)
        youth = slowest / (slowest + ages) - slowest / (slowest + self.horizon)
        return ratios_of(counts, expected, np.maximum(youth, 0))

    def _admit(self, arms: list[str]) -> bool:
        new = [name for name in arms if name not in self.names]
        if len(self.names) + len(new) > MAX_ARMS:
            return False
        if new:
            self.names += new
            self.sums = np.pad(self.sums, [(0, 0), (0, len(new)), (0, 0)])
        return True

    def _sizes(self, before: float, after: float) -> tuple[float, float]:
        """Returns both values in units of the usual feedback, and clipped."""
        if after and not before:
            self.sized = min(self.sized + 1, C.report_size_memory)
            self.log_size += (log(abs(after)) - self.log_size) / self.sized
        unit, most = max(exp(self.log_size), TINY), C.report_clip
        return max(-most, min(before / unit, most)), max(-most, min(after / unit, most))

    def _cohort(self, made_at: Instant) -> Array:
        if made_at - made_at % self.width not in self.starts:
            times = [*self.starts, made_at]
            while len(starts := {time - time % self.width for time in times}) > _MOST_COHORTS:
                self.width *= 2
            old, self.starts = self.starts, sorted(starts)
            places = [self.starts.index(start - start % self.width) for start in old]
            sums, self.sums = self.sums, np.zeros((len(starts), *self.sums.shape[1:]))
            np.add.at(self.sums, np.array(places, np.int64), sums)
        cohort: Array = self.sums[self.starts.index(made_at - made_at % self.width)]
        return cohort

    def _use(self) -> None:
        self.used, self.unused = self.sums.copy(), 0
        self.total = float(self.sums[..., OWN].sum()) * exp(self.log_size)
        vars(self).pop("ratios", None)

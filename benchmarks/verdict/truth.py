"""What is true of a run, and which claims of a report contradict it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import combinations

import numpy as np

from benchmarks.verdict.world import Audience, World
from longarm.common.arrays import Floats
from longarm.common.instants import SECOND, from_datetime
from longarm.reports.schemas import Lift, Report, Verdict
from longarm.verdict.estimates import Interval

GRACE = 500
"""A named arm must have been the best on average over the period that the verdict states. It must
also be the best on average from `since` until now, with two exceptions: the sentence says that a
change would not show, or the arm was still the best this many decisions ago, plus the outcomes'
delay."""

Range = tuple[float, float]


class Truth:
    def __init__(self, world: World, tolerance: float | None) -> None:
        self._world, self._tolerance = world, tolerance
        self._sums = {arm: np.zeros((2, world.decisions + 1)) for arm in world.arms}
        self._lifts = np.zeros((3, world.decisions + 1))

    def note_offer(self, time: int, means: dict[str, float]) -> None:
        for arm, mean in means.items():
            self._sums[arm][:, time] = mean, 1

    def note_lift(self, time: int, mean: float, control: float, units: float) -> None:
        if time not in self._world.outage:
            self._lifts[:, time] = mean - control, control, units

    def best(self, audiences: Sequence[Audience], time: int) -> str | None:
        arms = self._arms(audiences, time)
        for arm in arms:
            gaps = [self._gap(audiences, arm, other, time) for other in arms if other != arm]
            if gaps and all(gap is None or gap > 0 for gap in gaps):
                return arm
        return None

    def best_levels(self, factor: str) -> set[str]:
        """The levels that may be named: the best on average, and that of the best combination."""
        by_level = self._by_level(factor)
        bests = (
            {level: rank(means) for level, means in by_level.items()} for rank in (np.mean, np.max)
        )
        tops = ([level for level in one if one[level] > max(one.values()) - 1e-9] for one in bests)
        return {top[0] for top in tops if len(top) == 1}

    def wrong_verdicts(self, report: Report, time: int, lag: int) -> Iterator[str]:
        world, times = self._world, range(time, max(time - GRACE - lag // 3, 0) - 1, -50)
        yield from self._wrong_verdict(report.verdict, world.audiences, times)
        for segment in report.segments or ():
            own = [one for one in world.audiences if segment.value in (one.context or {}).values()]
            yield from self._wrong_verdict(segment.verdict, own, times) if own else ()
        for name, factor in report.factors.items():
            if factor.verdict.arm not in (None, *self.best_levels(name)):
                yield "wrong level"
        if report.segments and report.verdict.arm and self._is_divided(time):
            yield "one arm for segments that differ"
        if time >= world.never.get(report.verdict.arm or "", time + 1) + lag // 3:
            yield "an arm that may not be named"
        if (code := report.verdict.code).endswith("_holdout"):
            low, high = sorted(world.sign * end for end in self._lift(0, time, lag, over=2))
            if (high <= 0) if code == "beats_holdout" else (low >= 0):
                yield code
        wanted, given = world.must_warn, [(one.code, one.arm) for one in report.warnings]
        if wanted and time >= wanted[2] + lag // 3 and wanted[:2] not in given:
            yield "no warning"

    def missed_intervals(self, report: Report, time: int, lag: int) -> Iterator[str]:
        world = self._world
        if report.lift:
            yield from self._missed_lifts(report.lift, time, lag)
        # An arm's figures do not include its effect on later visits, so they are not checked there.
        for arm in () if world.carry_over else report.arms:
            totals, offers = self._sums[arm.name]
            if arm.estimate and _misses(arm.estimate, _ratios(totals, offers, 0, time, lag)):
                yield "estimate"
            if arm.gap and report.leader:
                times = _steps(report.verdict.since, time)
                gaps = [self._gap(world.audiences, arm.name, report.leader, at) for at in times]
                known = [world.sign * gap for gap in gaps if gap is not None]
                if _misses(arm.gap, (min(known), max(known))):
                    yield "gap"
            if (
                report.leader
                and (risk := report.verdict.risk) is not None
                and arm.name != report.leader
            ):
                gaps = [
                    self._gap(world.audiences, arm.name, report.leader, at)
                    for at in _steps(report.verdict.since, time)
                ]
                if min((gap for gap in gaps if gap is not None), default=0) > risk + 1e-9:
                    yield "risk"
        yield from self._missed_levels(report)

    def _missed_levels(self, report: Report) -> Iterator[str]:
        for name, factor in report.factors.items():
            by_level = self._by_level(name)
            for level in factor.levels:
                if level.gap and factor.leader:
                    each = by_level[level.name] - by_level[factor.leader]
                    if _misses(level.gap, (each.min(), each.max())):
                        yield "gap of a level"

    def _wrong_verdict(
        self, verdict: Verdict, audiences: Sequence[Audience], times: range
    ) -> Iterator[str]:
        # Where an arm changes later visits, the world says which may be named.
        if verdict.arm and verdict.until and not self._world.carry_over:
            stated = _steps(verdict.since, from_datetime(verdict.until) // SECOND)
            if not self._is_best_on_average(verdict.arm, audiences, stated):
                yield "wrong arm"
            is_blind = "would not show" in verdict.sentence
            was_best = is_blind or any(self.best(audiences, time) == verdict.arm for time in times)
            if not (
                was_best
                or self._is_best_on_average(verdict.arm, audiences, _steps(verdict.since, times[0]))
            ):
                yield "stale arm"
        if verdict.code == "depends_on_context" and not any(map(self._is_divided, times)):
            yield verdict.code
        if verdict.code == "no_difference":
            named = [arm for arm in self._world.arms if f"“{arm}”" in verdict.sentence]
            gaps = (self._gap(audiences, *pair, times[0]) or 0 for pair in combinations(named, 2))
            if max(map(abs, gaps)) > (self._tolerance or 0):
                yield verdict.code

    def _missed_lifts(self, lift: Lift, time: int, lag: int) -> Iterator[str]:
        if _misses(lift, self._lift(0, time, lag, over=2)):
            yield "lift"
        if lift.relative and _misses(lift.relative, self._lift(0, time, lag, over=1)):
            yield "relative lift"
        if lift.recent and lift.per != "subject":
            since = from_datetime(lift.recent.since) // SECOND
            if _misses(lift.recent, self._lift(since, time, lag, over=2)):
                yield "recent lift"

    def _lift(self, start: int, time: int, lag: int, over: int) -> Range:
        return _ratios(self._lifts[0], self._lifts[over], start, time, lag)

    def _is_best_on_average(
        self, arm: str, audiences: Sequence[Audience], times: Sequence[int]
    ) -> bool:
        for other in set(self._arms(audiences, times[-1])) - {arm}:
            joined = max(self._world.joins.get(one, 0) for one in (arm, other))
            gaps = [self._gap(audiences, arm, other, time) for time in times if time >= joined]
            if None not in gaps and sum(gap or 0 for gap in gaps) <= 0:
                return False
        return True

    def _by_level(self, factor: str) -> dict[str, Floats]:
        """Each level's means, with the other factors in the same order."""
        [audience], found = self._world.audiences, defaultdict(list)
        for arm in audience.means:
            found[dict(part.split("=") for part in arm.split(","))[factor]].append(
                audience.mean(arm, 0)
            )
        return {level: np.array(means) for level, means in found.items()}

    def _is_divided(self, time: int) -> bool:
        return len({self.best([one], time) for one in self._world.audiences} - {None}) > 1

    def _arms(self, audiences: Sequence[Audience], time: int) -> list[str]:
        offered = {arm for audience in audiences for arm in audience.means}
        return [arm for arm in offered if time >= self._world.joins.get(arm, 0)]

    def _gap(self, audiences: Sequence[Audience], arm: str, other: str, time: int) -> float | None:
        """How much better `arm` is than `other`, for the audiences that are offered both."""
        both = [one for one in audiences if arm in one.means and other in one.means]
        if not both:
            return None
        gap = sum(one.share * (one.mean(arm, time) - one.mean(other, time)) for one in both)
        return self._world.sign * gap / sum(one.share for one in both)


def _steps(since: datetime | None, end: int) -> list[int]:
    return [*range(from_datetime(since) // SECOND if since else 0, end, 25), end]


def _ratios(above: Floats, below: Floats, start: int, time: int, lag: int) -> Range:
    """The range of the ratio of the two sums from `start` on, over every end time that the report
    may have reached."""
    tops, bottoms = (
        side[start : time + 1].cumsum()[max(time - lag - start, 0) :] for side in (above, below)
    )
    ratios = tops[bottoms > 0] / bottoms[bottoms > 0]
    return (ratios.min(), ratios.max()) if len(ratios) else (-np.inf, np.inf)


def _misses(interval: Interval, truth: Range) -> bool:
    return interval.high < truth[0] - 1e-9 or interval.low > truth[1] + 1e-9

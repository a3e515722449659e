"""One page of an experiment's arms, with their intervals on one scale."""

from collections.abc import Sequence
from statistics import median

from longarm.dashboard.charts.scale import Scale
from longarm.dashboard.paging import Listing
from longarm.reports.schemas import ArmReport, Report
from longarm.verdict.evaluation.arms import ArmValue

_PAGE_SIZE = 12
_MOST_STRETCH = 6
"""An interval that would widen the scale by more than this factor is left off it."""


def arm_listing(report: Report, find: str, page: int) -> Listing[ArmReport]:
    """The arms with the most recent traffic come first."""
    arms = sorted(report.arms, key=lambda arm: (-arm.share, -arm.decisions))
    return Listing.of(arms, lambda arm: arm.name, find, page, _PAGE_SIZE)


def evaluated_arm_listing(
    arms: Sequence[ArmValue], sign: int, find: str, page: int
) -> Listing[ArmValue]:
    """The best arms come first. The arms without an estimate follow, the most played first."""

    def rank(arm: ArmValue) -> tuple[bool, float]:
        value = arm.self_normalised
        return value is None, -(sign * value.estimate if value else arm.played)

    return Listing.of(sorted(arms, key=rank), lambda arm: arm.name, find, page, _PAGE_SIZE)


def interval_scale(arms: Sequence[ArmReport]) -> Scale | None:
    """A common scale. It leaves out any arm so far off that the others would look alike."""
    intervals = [(arm.estimate.low, arm.estimate.high) for arm in arms if arm.estimate]
    if not intervals:
        return None
    middle = median((low + high) / 2 for low, high in intervals)
    intervals.sort(key=lambda ends: max(abs(end - middle) for end in ends))
    ends = [end for interval in intervals[:2] for end in interval]
    for interval in intervals[2:]:
        width = max(ends) - min(ends)
        if not width or max(*ends, *interval) - min(*ends, *interval) <= _MOST_STRETCH * width:
            ends += interval
    return Scale.covering(ends)

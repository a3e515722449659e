"""The lift over the holdout, as a report shows it."""

from dataclasses import dataclass
from typing import Self

from longarm.common.instants import to_datetime
from longarm.reports.schemas import Lift, RecentLift
from longarm.verdict.findings import Findings
from longarm.verdict.rows import LEARNER


@dataclass(frozen=True)
class LiftFindings:
    lift: Lift | None = None
    direction: int = 0
    """1 if the learner's mean is proven higher, -1 if it is proven lower, and otherwise 0."""
    has_reversed: bool = False
    """Whether the recent decisions show a lift in the opposite direction."""

    @classmethod
    def of(cls, findings: Findings) -> Self:
        if (found := findings.lift) is None:
            return cls()
        direction, recent = found.direction(findings.table.sign), found.recent()
        interval = found.interval(direction)
        lift = Lift(
            **dict(interval),
            per=found.per,
            adjusted=found.is_adjusted,
            relative=found.relative(direction),
            total=interval.scaled(float(found.units[LEARNER])),
            recent=recent and RecentLift(since=to_datetime(recent[0]), **dict(recent[1])),
        )
        return cls(lift, direction, found.has_reversed(direction))

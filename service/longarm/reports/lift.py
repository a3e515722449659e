"""The lift over the holdout, for the whole run and for its recent part."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from longarm.common.instants import to_datetime
from longarm.decisions.findings import Findings
from longarm.reports.schemas import Lift, RecentLift
from longarm.statistics.intervals import Array, Estimate
from longarm.statistics.lift import DECISIONS, HOLDOUT, SUBJECTS, GroupGap, group_gap

_RECENT_SHARE = 0.2
_DOUBT = 2.5
_SHARE_IS_OFF = 4.5


@dataclass(frozen=True)
class LiftFindings:
    lift: Lift | None = None
    has_reversed: bool = False
    """Recent decisions speak against the sign of the whole run's lift."""
    lacks_large_outcomes: bool = False
    odd_share: float | None = None
    """The holdout's share of the subjects, where chance cannot explain it."""

    @classmethod
    def of(cls, findings: Findings) -> Self:
        settings, periods = findings.settings, findings.tally.groups
        if (
            settings.holdout is None
            or findings.unreliable
            or not (mature := findings.mature(periods))
        ):
            return cls()
        by_period = np.array([period.sums.sums for period in periods])
        sums, per_subject = by_period[:mature].sum(axis=0), settings.feedback.combine == "sum"
        if (
            odd_share := _odd_share(sums[SUBJECTS].sum(axis=1), settings.holdout.share)
        ) is not None:
            return cls(odd_share=odd_share)
        whole = group_gap(sums, sums[SUBJECTS if per_subject else DECISIONS])
        if whole is None or not whole.has_enough_large:
            return cls(lacks_large_outcomes=whole is not None)

        def gap_of(part: Array) -> GroupGap | None:
            # Subjects stay the unit, scaled by the part's share of the decisions.
            share = part[DECISIONS].sum() / sums[DECISIONS].sum()
            return group_gap(part, share * sums[SUBJECTS] if per_subject else part[DECISIONS])

        counts = np.cumsum([period.count for period in periods[:mature]])
        start = min(int(counts.searchsorted((1 - _RECENT_SHARE) * counts[-1])), mature - 1)
        lately = gap_of(by_period[start:mature].sum(axis=0)) if start else None
        recent = None
        if lately and lately.has_enough_large:
            since = to_datetime(periods[start].start)
            recent = RecentLift(since=since, **dict(lately.gap.interval(findings.alpha / 4)))
        interval = whole.gap.interval(findings.alpha)
        lift = Lift(
            **dict(interval),
            per="subject" if per_subject else "ranking" if findings.tally.lower else "decision",
            relative=whole.relative(findings.alpha),
            total=interval.scaled(whole.learner_units),
            recent=recent,
        )
        endings = (gap_of(part) for part in by_period[:0:-1].cumsum(axis=0))
        has_reversed = (interval.low > 0 or interval.high < 0) and any(
            ending and _speaks_against(whole.gap, ending.gap) for ending in endings
        )
        return cls(lift, has_reversed)


def _speaks_against(whole: Estimate, ending: Estimate) -> bool:
    sign = np.sign(whole.value)
    fall = sign * (whole.value - ending.value)
    return bool(sign * ending.value < 0 and fall > ending.margin(_DOUBT))


def _odd_share(subjects: Array, share: float) -> float | None:
    total, held_out = float(subjects.sum()), float(subjects[HOLDOUT])
    margin = _SHARE_IS_OFF * math.sqrt(total * share * (1 - share)) + _SHARE_IS_OFF**2 / 6
    return held_out / total if abs(held_out - share * total) > margin else None

"""One page of an experiment's arms, with their intervals on one scale."""

import math
from dataclasses import dataclass
from typing import Self

from longarm.dashboard.charts.scale import Scale
from longarm.reports.schemas import ArmReport, Report

_PAGE_SIZE = 12


@dataclass(frozen=True)
class ArmTable:
    rows: list[ArmReport]
    scale: Scale | None
    find: str
    found: int
    page: int
    pages: int

    @classmethod
    def of(cls, report: Report, find: str, page: int) -> Self:
        """The arms whose names hold `find`, those with the most recent traffic first."""
        found = [arm for arm in report.arms if find.casefold() in arm.name.casefold()]
        found.sort(key=lambda arm: (-arm.share, -arm.decisions))
        pages = max(math.ceil(len(found) / _PAGE_SIZE), 1)
        page = min(page, pages)
        rows = found[(page - 1) * _PAGE_SIZE : page * _PAGE_SIZE]
        ends = [
            end for arm in rows if arm.estimate for end in (arm.estimate.low, arm.estimate.high)
        ]
        return cls(rows, Scale.covering(ends) if ends else None, find, len(found), page, pages)

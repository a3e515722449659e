"""The outcomes by size. Both axes are logarithmic, so that one outlier in a million shows."""

import math
from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate, groupby, pairwise

from longarm.dashboard.charts.chart import Bar, Chart, Column, Series, Tick
from longarm.dashboard.wording import brief, count, figure
from longarm.reports.trends import SizeClass

_FEWEST_SLOTS = 9
_MOST_TICKS = 6
_LEAST_TICK_GAP = 16
"""In percent of the width. It leaves room for labels on both 0 and 1."""
_BELOW_ONE = 0.3
"""How many powers of ten lie between the axis and a count of 1, so that its bar is visible."""


def distribution_chart(classes: Sequence[SizeClass]) -> Chart | None:
    if not classes:
        return None
    if classes[0].low < 0 < classes[-1].high:
        classes = _joined_near_zero(classes)
    series = [Series("All outcomes", "outcomes")]
    series += [
        Series(treatment.capitalize(), treatment)
        for treatment in ("clipped", "skipped")
        if any(getattr(size, treatment) for size in classes)
    ]
    slots = _slots(classes)
    width = 100 / max(slots[-1] + 1, _FEWEST_SLOTS)
    margin = (100 - width * (slots[-1] + 1)) / 2
    decades = max(math.ceil(math.log10(max(size.count for size in classes))), 1)

    def height(number: int) -> float:
        return 100 * (math.log10(number) + _BELOW_ONE) / (decades + _BELOW_ONE)

    columns, bars = [], []
    x_ticks: list[Tick] = []
    for slot, size in zip(slots, classes, strict=True):
        x, is_zero = margin + slot * width, size.low == size.high
        numbers = [size.count, *(getattr(size, each.style) for each in series[1:])]
        heading = "0" if is_zero else f"{figure(size.low)} to {figure(size.high)}"
        columns.append(Column(x, width, heading, [count(number) for number in numbers]))
        # Heights on a log scale do not stack, so the parts stand side by side, over the total.
        part = width / max(len(series) - 1, 1)
        places = [(x, width), (x, part), (x + part, part)]
        for each, number, (left, across) in zip(series, numbers, places, strict=False):
            if number:
                bars.append(Bar(each.style, left, 100 - height(number), across, height(number)))
        tick = Tick(x + width / 2 if is_zero else x, brief(size.low))
        if not x_ticks or tick.at - x_ticks[-1].at >= _LEAST_TICK_GAP:
            x_ticks.append(tick)

    powers = [10**power for power in range(0, decades + 1, math.ceil(decades / _MOST_TICKS))]
    y_ticks = [Tick(height(power), brief(power)) for power in powers]
    return Chart(series, x_ticks, y_ticks, columns, bars=bars)


def _joined_near_zero(classes: Sequence[SizeClass]) -> list[SizeClass]:
    """Join the classes near 0, where they get so narrow that a bell curve would show two humps.

    The smallest outcomes, a quarter of them at most, become one class on each side of 0.
    """
    outwards = sorted(classes, key=_nearest)
    passed = list(accumulate(size.count for size in outwards))
    edge = _nearest(outwards[bisect(passed, passed[-1] / 4)])

    def bounds(size: SizeClass) -> tuple[float, float]:
        if _nearest(size) >= edge:
            return size.low, size.high
        return (-edge, 0) if size.low < 0 else (0, edge)

    return [
        SizeClass(
            low=low,
            high=high,
            count=sum(size.count for size in parts),
            clipped=sum(size.clipped for size in parts),
            skipped=sum(size.skipped for size in parts),
        )
        for (low, high), group in groupby(classes, bounds)
        for parts in [list(group)]
    ]


def _nearest(size: SizeClass) -> float:
    return min(abs(size.low), abs(size.high))


def _slots(classes: Sequence[SizeClass]) -> list[int]:
    """Each class's place along the axis. An empty class leaves a gap, and so does passing 0."""
    slots = [0]
    for left, right in pairwise(classes):
        ratio = right.low / left.high if left.high else 0
        empty = round(abs(math.log2(ratio))) if ratio > 0 else int(left.high != right.low)
        slots.append(slots[-1] + 1 + empty)
    return slots

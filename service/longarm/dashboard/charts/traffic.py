"""Each arm's share of the decisions over time, stacked."""

from collections.abc import Mapping, Sequence

from longarm.dashboard.charts.chart import Bar, Chart, Series, Tick
from longarm.dashboard.charts.periods import Periods
from longarm.dashboard.wording import percent
from longarm.reports.schemas import ArmReport
from longarm.reports.trends import TrafficBucket

_STYLES = 6


def arm_styles(arms: Sequence[ArmReport]) -> dict[str, str]:
    """Colours for the most played arms. They follow the arms' order, so they seldom change."""
    busiest = {arm.name for arm in sorted(arms, key=lambda arm: -arm.decisions)[:_STYLES]}
    names = (arm.name for arm in arms if arm.name in busiest)
    return {name: f"arm-{number}" for number, name in enumerate(names, 1)}


def traffic_chart(buckets: Sequence[TrafficBucket], styles: Mapping[str, str]) -> Chart | None:
    if not buckets:
        return None
    series = [Series(name, style) for name, style in styles.items()]
    if any(bucket.others or bucket.decisions.keys() - styles.keys() for bucket in buckets):
        series.append(Series("All other arms", "others"))

    periods, columns, bars = Periods(buckets), [], []
    for column, joined in periods:
        total = sum(sum(bucket.decisions.values()) + bucket.others for bucket in joined)
        counts = [sum(bucket.decisions.get(name, 0) for bucket in joined) for name in styles]
        if not total:  # All the period's decisions were withdrawn.
            continue
        # A bucket names only its 50 busiest arms, so its shares may be only bounds.
        is_pooled, bottom = any(bucket.others for bucket in joined), 100.0
        for each, count in zip(series, [*counts, total - sum(counts)], strict=False):
            bound = ("at most " if each.style == "others" else "at least ") if is_pooled else ""
            column.cells.append(bound + percent(count / total))
            if height := 100 * count / total:
                bottom -= height
                bars.append(Bar(each.style, column.x, bottom, column.width, height))
        columns.append(column)
    y_ticks = [Tick(share, f"{share}%") for share in (0, 50, 100)]
    return Chart(series, periods.ticks(), y_ticks, columns, bars=bars)

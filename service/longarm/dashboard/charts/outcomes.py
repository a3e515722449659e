"""The learner's mean outcome over time, against the holdout's."""

from collections.abc import Iterable, Sequence

from longarm.dashboard.charts.chart import Chart, Line, Series
from longarm.dashboard.charts.periods import Periods
from longarm.dashboard.charts.scale import Scale
from longarm.dashboard.wording import figure
from longarm.reports.trends import GroupMean, OutcomeBucket


def outcome_chart(buckets: Sequence[OutcomeBucket]) -> Chart | None:
    groups = [g for g in ("learner", "holdout") if any(getattr(each, g) for each in buckets)]
    if not groups:
        return None
    periods, columns = Periods(buckets), []
    means: dict[str, list[tuple[float, float]]] = {group: [] for group in groups}
    for column, joined in periods:
        for group in groups:
            mean = _joined_mean(getattr(bucket, group) for bucket in joined)
            column.cells.append(figure(mean))
            if mean is not None:
                means[group].append((column.x + column.width / 2, mean))
        columns.append(column)

    scale = Scale.covering([mean for points in means.values() for _, mean in points])
    lines = [Line(g, [(x, 100 - scale.at(mean)) for x, mean in means[g]]) for g in groups]
    series = [Series(group.capitalize(), group) for group in groups]
    return Chart(series, periods.ticks(), scale.ticks(), columns, lines=lines)


def _joined_mean(parts: Iterable[GroupMean | None]) -> float | None:
    known = [part for part in parts if part]
    count = sum(part.count for part in known)
    return sum(part.mean * part.count for part in known) / count if count else None

"""The learner's mean outcome over time, against the holdout's."""

from collections.abc import Iterable, Sequence

from longarm.dashboard.charts.chart import Chart, Line, Series
from longarm.dashboard.charts.periods import Periods
from longarm.dashboard.charts.scale import Scale
from longarm.dashboard.wording import figure
from longarm.reports.trends import GroupMean, OutcomeBucket
from longarm.reports.wording import extra_digits


def outcome_chart(buckets: Sequence[OutcomeBucket]) -> Chart | None:
    groups = [g for g in ("learner", "holdout") if any(getattr(each, g) for each in buckets)]
    if not groups:
        return None
    periods = Periods(buckets)
    rows = [
        (column, [_joined_mean(getattr(bucket, group) for bucket in joined) for group in groups])
        for column, joined in periods
    ]
    every = [mean for _, row in rows for mean in row if mean is not None]
    scale, extra = Scale.covering(every), extra_digits([(min(every), max(every))])
    columns = [column._replace(cells=[figure(one, extra) for one in row]) for column, row in rows]
    means = {
        group: [(c.x + c.width / 2, mean) for c, row in rows if (mean := row[at]) is not None]
        for at, group in enumerate(groups)
    }
    lines = [Line(g, [(x, 100 - scale.at(mean)) for x, mean in means[g]]) for g in groups]
    series = [Series(group.capitalize(), group) for group in groups]
    return Chart(series, periods.ticks(), scale.ticks(), columns, lines=lines)


def _joined_mean(parts: Iterable[GroupMean | None]) -> float | None:
    known = [part for part in parts if part]
    count = sum(part.count for part in known)
    return sum(part.mean * part.count for part in known) / count if count else None

"""The layout of the charts."""

from collections import Counter
from datetime import UTC, datetime, timedelta
from statistics import NormalDist

import pytest

from longarm.dashboard.charts.distribution import distribution_chart
from longarm.dashboard.charts.outcomes import outcome_chart
from longarm.dashboard.charts.scale import Scale
from longarm.dashboard.charts.traffic import traffic_chart
from longarm.reports.trends import GroupMean, OutcomeBucket, SizeClass, TrafficBucket
from longarm.statistics.size_classes import size_classes, size_range


def at(seconds):
    return {"start": datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds), "seconds": 1}


@pytest.mark.parametrize(
    "values", [[0], [7], [-3, 0.2], [1e15 - 1, 1e15], [-1e-12, 0], [999, 1000]]
)
def test_a_scale_holds_its_values_between_distinct_ticks(values):
    scale = Scale.covering(values)
    labels = [tick.label for tick in scale.ticks()]
    assert all(0 <= scale.at(value) <= 100 for value in values)
    assert 2 <= len(labels) == len(set(labels)) <= 6


def test_traffic_stacks_to_the_whole_and_leaves_a_quiet_time_empty():
    buckets = [
        TrafficBucket(**at(0), decisions={"a": 5, "rare": 3}, others=2),
        TrafficBucket(**at(19), decisions={"a": 1}, others=0),
    ]
    chart = traffic_chart(buckets, {"a": "arm-1"})
    assert chart.bars == [
        ("arm-1", 0, 50, 5, 50),
        ("others", 0, 0, 5, 50),
        ("arm-1", 95, 0, 5, 100),
    ]


def test_joined_buckets_are_weighted_by_their_counts():
    buckets = [
        OutcomeBucket(**at(second), learner=GroupMean(count=count, mean=mean), holdout=None)
        for second, count, mean in [(0, 3, 1.0), (1, 1, 9.0), (90, 1, 2.0)]
    ]
    assert [column.cells for column in outcome_chart(buckets).columns] == [["3"], ["2"]]


def test_one_skipped_outlier_shows_far_from_a_million_others():
    bulk = SizeClass(low=1, high=2, count=10**6, clipped=0, skipped=0)
    outlier = SizeClass(low=2**20, high=2**21, count=1, clipped=0, skipped=1)
    tall, short, skipped = distribution_chart([bulk, outlier]).bars
    assert tall.height == pytest.approx(100)
    assert short.height > 4
    assert short.x - tall.x == pytest.approx(20 * tall.width)
    assert skipped == short._replace(style="skipped")


def test_a_bell_that_spans_zero_has_one_hump():
    bell = NormalDist(1, 1)
    sizes = Counter(size_classes([bell.inv_cdf(rank / 5_001) for rank in range(1, 5_001)]))
    classes = [
        SizeClass(low=low, high=high, count=count, clipped=0, skipped=0)
        for size, count in sorted(sizes.items())
        for low, high in [size_range(size)]
    ]
    counts = [
        int(column.cells[0].replace(",", "")) for column in distribution_chart(classes).columns
    ]
    peak = counts.index(max(counts))
    assert counts == sorted(counts[:peak]) + sorted(counts[peak:], reverse=True)
    assert sum(counts) == 5_000


def test_a_period_whose_decisions_were_withdrawn_is_left_empty():
    buckets = [TrafficBucket(**at(0), decisions={"a": 0}, others=0)]
    assert traffic_chart(buckets, {"a": "arm-1"}).bars == []


def test_shares_are_given_as_bounds_where_arms_were_pooled():
    buckets = [TrafficBucket(**at(0), decisions={"a": 6}, others=4)]
    [column] = traffic_chart(buckets, {"a": "arm-1"}).columns
    assert column.cells == ["at least 60%", "at most 40%"]

"""An experiment's traffic and outcomes over time, and their distribution, ready for charts."""

from datetime import datetime

from longarm.common.instants import SECOND, Instant, to_datetime
from longarm.common.values import Answer
from longarm.decisions.readers.learning import Learning, Treated
from longarm.reports.snapshot import Snapshot
from longarm.reports.totals import Totals
from longarm.statistics.size_classes import size_range
from longarm.statistics.timeline import Bucket

_SKEW = 60 * SECOND


class TrafficBucket(Answer):
    start: datetime
    seconds: int
    decisions: dict[str, int]
    """The decisions of each of the 50 most played arms."""
    others: int


class GroupMean(Answer):
    count: int
    mean: float


class OutcomeBucket(Answer):
    """The outcomes that settled during one bucket of time."""

    start: datetime
    seconds: int
    learner: GroupMean | None
    holdout: GroupMean | None


class SizeClass(Answer):
    """Outcomes from `low` to `high`. Each class is twice as wide as the one nearer to 0."""

    low: float
    high: float
    count: int
    clipped: int
    skipped: int


class History(Answer):
    """Each series has up to 100 buckets, which widen as the experiment ages. Empty buckets are left
    out."""

    traffic: list[TrafficBucket]
    outcomes: list[OutcomeBucket]
    distribution: list[SizeClass]


def trends(snapshot: Snapshot, now: Instant) -> History:
    experiment, sums = snapshot.experiment, snapshot[Totals].sums
    # A decision from a clock that was far off would squeeze all the others into one bucket.
    period = experiment.created_at - _SKEW, now + _SKEW
    traffic_width, traffic = experiment.traffic.timeline.between(*period, experiment.buckets)
    outcomes_width, outcomes = sums.timeline.between(*period, sums.buckets)
    treated = snapshot[Learning].by_size
    return History(
        traffic=[
            TrafficBucket(
                start=to_datetime(start),
                seconds=traffic_width // SECOND,
                decisions={arm: int(count) for arm, count in bucket.items() if arm},
                others=int(bucket.get("", 0)),
            )
            for start, bucket in traffic.items()
        ],
        outcomes=[
            OutcomeBucket(
                start=to_datetime(start),
                seconds=outcomes_width // SECOND,
                learner=_group_mean(bucket, "learner"),
                holdout=_group_mean(bucket, "holdout"),
            )
            for start, bucket in outcomes.items()
        ],
        distribution=[
            SizeClass(low=low, high=high, count=count, clipped=of.clipped, skipped=of.skipped)
            for size, count in sorted(sums.by_size.items())
            if count
            for (low, high), of in [(size_range(size), treated.get(size, Treated()))]
        ],
    )


def _group_mean(bucket: Bucket, group: str) -> GroupMean | None:
    count = bucket.get(f"{group} count")
    return GroupMean(count=int(count), mean=bucket[f"{group} sum"] / count) if count else None

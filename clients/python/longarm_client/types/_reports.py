"""An experiment's results, now and over time."""

from typing import Any, Literal, TypedDict

from longarm_client.types._evaluations import Interval
from longarm_client.types._settings import ArmStatus, Objective


class RecentLift(Interval):
    since: str


class Lift(Interval):
    per: Literal["subject", "decision", "ranking"]
    adjusted: bool
    relative: Interval | None
    total: Interval
    recent: RecentLift | None


class Verdict(TypedDict):
    code: str
    sentence: str
    arm: str | None
    decisions_needed: int | None
    risk: float | None
    since: str | None
    until: str | None


class Caution(TypedDict):
    code: str
    message: str
    arm: str | None
    decision_id: str | None


Percentiles = dict[Literal["50", "95", "99"], float]


class _Estimated(TypedDict):
    name: str
    learned: int
    mean: float | None
    estimate: Interval | None
    gap: Interval | None


class MetricArm(_Estimated):
    percentiles: Percentiles | None


class ArmResult(_Estimated):
    status: ArmStatus
    decisions: int
    share: float
    chance_best: float


class ArmReport(ArmResult):
    missing: int
    so_far: float | None
    clipped: int
    skipped: int
    percentiles: Percentiles | None


class MetricResult(TypedDict):
    mean: float | None
    lift: Lift | None
    arms: list[MetricArm]


class LimitUse(TypedDict):
    value: float
    quantile: float | None
    since: str | None
    mean: float | None
    beyond: float | None
    used: float | None
    estimated: float


class MetricReport(MetricResult):
    better: Literal["higher", "lower"]
    limit: LimitUse | None


class Segment(TypedDict):
    value: Any
    pooled: bool
    decisions: int
    verdict: Verdict
    leader: str | None
    lift: Lift | None
    arms: list[ArmResult]
    metrics: dict[str, MetricResult]


class FactorReport(TypedDict):
    verdict: Verdict
    leader: str | None
    levels: list[ArmReport]


class Covers(TypedDict):
    since: str
    until: str


class ContextKey(TypedDict):
    key: str
    share: float
    gain: float


class Position(TypedDict):
    position: int
    learned: int
    mean: float | None
    baseline_mean: float | None
    attention: float | None


class Shadow(TypedDict):
    decisions: int
    agreement: float
    recent_agreement: float


class Report(TypedDict):
    objective: Objective
    verdict: Verdict
    covers: Covers | None
    decisions: int
    learned: int
    pending: int
    so_far: float | None
    expired: int
    voided: int
    forgotten: int
    imported: int
    deferred: int
    switched: int
    dropped: int
    arms: list[ArmReport]
    leader: str | None
    lift: Lift | None
    noised: bool
    warnings: list[Caution]
    metrics: dict[str, MetricReport]
    factors: dict[str, FactorReport]
    positions: list[Position]
    shadow: Shadow | None
    context: list[ContextKey] | None
    segments: list[Segment] | None


class TrafficBucket(TypedDict):
    start: str
    seconds: int
    decisions: dict[str, int]
    others: int


class GroupMean(TypedDict):
    count: int
    mean: float


class OutcomeBucket(TypedDict):
    start: str
    seconds: int
    learner: GroupMean | None
    holdout: GroupMean | None


class SizeClass(TypedDict):
    low: float
    high: float
    count: int
    clipped: int
    skipped: int


class History(TypedDict):
    traffic: list[TrafficBucket]
    outcomes: list[OutcomeBucket]
    distribution: list[SizeClass]

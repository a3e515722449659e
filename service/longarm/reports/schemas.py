"""A report, in the objective's own units and sign."""

import re
from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, JsonValue

from longarm.common.instants import Instant, from_datetime
from longarm.common.values import Answer, Time
from longarm.experiments.arms import ArmStatus
from longarm.experiments.settings import Objective
from longarm.verdict.estimates import Interval

VerdictCode = Literal[
    "too_early",
    "beats_holdout",
    "trails_holdout",
    "best_arm",
    "depends_on_context",
    "no_difference",
]
Caveat = Literal["worse_in_a_metric", "may_trail_in_a_segment", "may_trail_the_learner"]
Percentile = Literal["50", "95", "99"]
WarningCode = Literal[
    "no_feedback",
    "feedback_stopped",
    "feedback_gap",
    "one_outcome_only",
    "mostly_expired",
    "mostly_skipped",
    "unreadable_state",
    "catching_up",
    "arm_silent",
    "arm_missing_outcomes",
    "arm_overtaken",
    "extreme_outcomes",
    "too_few_large_outcomes",
    "holdout_share",
    "frequent_subject",
    "context_ignored",
    "metric_worse",
    "metric_missing",
    "limit_not_kept",
]


def _with_midnight(time: object) -> object:
    is_date = isinstance(time, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", time)
    return f"{time}T00:00:00Z" if is_date else time


class Dates(BaseModel):
    """The range that a report is asked for."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    since: Annotated[Time, BeforeValidator(_with_midnight)] | None = None
    """Only the decisions made from then on. A date alone means its start, in UTC."""
    until: Annotated[Time, BeforeValidator(_with_midnight)] | None = None
    """Only those made before then."""

    def instants(self) -> list[Instant | None]:
        return [None if time is None else from_datetime(time) for time in (self.since, self.until)]


class Verdict(Answer):
    code: VerdictCode
    sentence: str
    arm: str | None = None
    """The arm that is proven best, and has shown no change since."""
    decisions_needed: int | None = None
    """While it is too early, a rough count still to go at today's spread of traffic."""
    risk: float | None = None
    """The most by which the leader may trail the best arm, at 95%, in the outcome's unit."""
    since: datetime | None = None
    """The start of the period that it is about. It moves on when the arms change."""
    until: datetime | None = None
    """When the proof of `arm` was complete."""
    caveats: list[Caveat] = []
    """Reasons not to give `arm` to everyone without a closer look. The sentence explains each."""


class Caution(Answer):
    code: WarningCode
    message: str
    arm: str | None = None
    decision_id: str | None = None
    """The one decision that it is about, if any."""


class RecentLift(Interval):
    """Of the decisions made since then, on the scale of the whole run's lift."""

    since: datetime


class Lift(Interval):
    """The learner's mean less the holdout's. Its 95% intervals may be read at any time."""

    per: Literal["subject", "decision", "ranking"]
    adjusted: bool
    """What the context predicts was taken out, so it is not quite the plain difference."""
    relative: Interval | None
    """As a share of the holdout's mean. Null while that mean may be 0."""
    total: Interval
    """Summed over the learner's traffic."""
    recent: RecentLift | None


class ArmResult(Answer):
    name: str
    status: ArmStatus | Literal["removed"]
    decisions: int
    learned: int
    mean: float | None
    """The plain mean of its outcomes."""
    share: float
    """Its share of the learner's recent decisions."""
    estimate: Interval | None
    """Its mean, had it got every request so far that offered it."""
    gap: Interval | None
    """Its mean less the leader's, on requests that offered both, since `verdict.since`."""
    chance_best: float
    """A best guess, and no proof, of the chance that it is the best arm. They add up to 1."""


class ArmReport(ArmResult):
    missing: int
    """Its decisions that are pending or have expired."""
    so_far: float | None
    """The total that has been reported for those that are pending. Null for a range of dates."""
    clipped: int
    skipped: int
    """Outcomes that the learner cut down or passed over."""
    percentiles: dict[Percentile, float] | None
    """Of its outcomes, to within 2%."""


class MetricArm(Answer):
    name: str
    learned: int
    """Its decisions that have a value of this metric."""
    mean: float | None
    estimate: Interval | None
    gap: Interval | None
    """Its mean less that of the objective's leader."""
    percentiles: dict[Percentile, float] | None


class MetricResult(Answer):
    """The intervals of all an experiment's metrics hold together."""

    mean: float | None
    """Over the decisions that have a value of it, the holdout's too."""
    lift: Lift | None
    arms: list[MetricArm]


class LimitUse(Answer):
    value: float
    quantile: float | None
    since: datetime | None
    """The first request under this limit. The figures are since then; recent ones count most."""
    mean: float | None
    """Of a request, with its backups. Null under a `quantile`."""
    beyond: float | None
    """Under a `quantile`, the share of the requests that were past the `value`."""
    used: float | None
    """1 at the limit, and more past it. Null unless the limit and the mean are positive."""
    estimated: float
    """The share of the calls that have no value, and count as their arm's mean."""


class MetricReport(MetricResult):
    better: Literal["higher", "lower"]
    limit: LimitUse | None


class Segment(Answer):
    value: JsonValue
    """Null where the context lacks the key, and "other" for the pooled values."""
    pooled: bool
    decisions: int
    """Those that have settled."""
    verdict: Verdict
    leader: str | None
    lift: Lift | None
    arms: list[ArmResult]
    metrics: dict[str, MetricResult]


class Cell(Answer):
    """One combination of the values of a private context."""

    context: dict[str, JsonValue]
    share: float
    """An estimate of its share of the people."""
    leader: str | None
    verdict: Verdict
    arms: list[ArmResult]


class FactorReport(Answer):
    verdict: Verdict
    """Its `arm` is a level."""
    leader: str | None
    levels: list[ArmReport]


class Covers(Answer):
    """The range that was used. It holds the one that was asked for."""

    since: datetime
    until: datetime


class ContextKey(Answer):
    """The learner's own estimate, on its latest requests, of what knowing this key is worth."""

    key: str
    share: float
    """Of requests: those that would get a clearly worse arm, had the key another's value."""
    gain: float
    """What that would cost a decision on average, in the outcome's unit. It is never negative."""


class Position(Answer):
    """The settled decisions at one position of the rankings."""

    position: int
    """From 1."""
    learned: int
    mean: float | None
    """The plain mean of the learner's outcomes there."""
    baseline_mean: float | None
    """The same for the holdout and the shadow."""
    attention: float | None
    """An estimate of what an arm gets there, as a share of what it gets at the first position."""


class Shadow(Answer):
    decisions: int
    """Those that were made in shadow."""
    agreement: float
    """The share of them in which the learner would have chosen the baseline too."""
    recent_agreement: float
    """The same for about the last 500."""


class Report(Answer):
    objective: Objective
    verdict: Verdict
    covers: Covers | None = None
    """Null unless the report is for a range of dates."""
    decisions: int
    """The sum of `learned`, `pending`, `expired`, `voided` and `forgotten`."""
    learned: int
    """Settled outcomes, those that were clipped, skipped or imported too."""
    pending: int
    so_far: float | None
    """The total that has been reported for those. No mean or verdict counts it before they settle.
    Null for a range of dates."""
    expired: int
    voided: int
    forgotten: int
    """Settled, but deleted by retention before the latest rebuild could learn them again."""
    imported: int
    deferred: int
    """Waiting to be activated, and not yet counted as decisions."""
    switched: int
    """Subjects who were shown another arm than their own, as during a pause."""
    dropped: int
    """Made inside an SDK, which could not deliver them. They are in no other figure."""
    arms: list[ArmReport]
    leader: str | None
    """The arm that seems best, proven or not. Each `gap` is measured from it."""
    lift: Lift | None
    noised: bool
    """The experiment is private, so every figure is an estimate from noised reports."""
    warnings: list[Caution]
    metrics: dict[str, MetricReport] = {}
    factors: dict[str, FactorReport] = {}
    positions: list[Position] = []
    shadow: Shadow | None = None
    """Null unless some decisions were made in shadow."""
    context: list[ContextKey] | None = None
    """Up to 20 top-level keys, those that matter most first. Null where none was measured."""
    segments: list[Segment] | None = None
    """With `by`, the same for each common value of that key."""
    cells: list[Cell] | None = None
    """Null unless the context is private."""

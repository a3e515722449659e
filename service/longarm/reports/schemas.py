"""The fields of a report. Every figure is in the objective's own unit and sign."""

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
    """The range of dates that a report is requested for."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    since: Annotated[Time, BeforeValidator(_with_midnight)] | None = None
    """Include only the decisions made at or after this time. A date means its start in UTC."""
    until: Annotated[Time, BeforeValidator(_with_midnight)] | None = None
    """Include only the decisions made before this time."""

    def instants(self) -> list[Instant | None]:
        return [None if time is None else from_datetime(time) for time in (self.since, self.until)]


class Verdict(Answer):
    code: VerdictCode
    sentence: str
    arm: str | None = None
    """The arm that is proven best, if nothing has changed since the proof."""
    decisions_needed: int | None = None
    """While it is too early, roughly how many more decisions a proof needs at the current shares of
    traffic."""
    risk: float | None = None
    """A 95% upper bound on how far the leader is behind the best arm, in the outcome's unit."""
    since: datetime | None = None
    """The start of the period that the verdict is about. It moves forward after a change."""
    until: datetime | None = None
    """When the proof of `arm` was complete."""
    caveats: list[Caveat] = []
    """Reasons not to give `arm` to everyone without a closer look. The sentence explains each."""


class Caution(Answer):
    code: WarningCode
    message: str
    arm: str | None = None
    decision_id: str | None = None
    """The decision that the warning is about, if it is about a single one."""


class RecentLift(Interval):
    """The lift over the decisions made from `since` on, on the same scale as the overall lift."""

    since: datetime


class Lift(Interval):
    """The learner's mean minus the holdout's. Its 95% intervals may be read at any time."""

    per: Literal["subject", "decision", "ranking"]
    adjusted: bool
    """Whether the lift is adjusted for the context. If so, it differs a little from the plain
    difference of the means."""
    relative: Interval | None
    """The lift as a share of the holdout's mean. Null while that mean may be 0."""
    total: Interval
    """The lift summed over all of the learner's traffic."""
    recent: RecentLift | None


class ArmResult(Answer):
    name: str
    status: ArmStatus | Literal["removed"]
    decisions: int
    learned: int
    mean: float | None
    """The unweighted mean of the arm's outcomes."""
    share: float
    """The arm's share of the learner's recent decisions."""
    estimate: Interval | None
    """The arm's mean if it had been played in every request so far that offered it."""
    gap: Interval | None
    """The arm's mean minus the leader's, on requests that offered both, since `verdict.since`."""
    chance_best: float
    """The estimated probability that this is the best arm. It is not a proof."""


class ArmReport(ArmResult):
    missing: int
    """The arm's decisions that are pending or have expired."""
    so_far: float | None
    """The total reported so far for the arm's pending decisions. Null for a range of dates."""
    clipped: int
    """Outcomes that the learner reduced because they were too large."""
    skipped: int
    """Outcomes that the learner ignored because they were too large."""
    percentiles: dict[Percentile, float] | None
    """The percentiles of the arm's outcomes, accurate to 2%."""


class MetricArm(Answer):
    name: str
    learned: int
    """The arm's decisions that have a value of this metric."""
    mean: float | None
    estimate: Interval | None
    gap: Interval | None
    """The arm's mean minus that of the arm that leads in the objective."""
    percentiles: dict[Percentile, float] | None


class MetricResult(Answer):
    """The results for one metric. The intervals of all the metrics hold together at 95%."""

    mean: float | None
    """The mean over all decisions that have a value of this metric, including the holdout's."""
    lift: Lift | None
    arms: list[MetricArm]


class LimitUse(Answer):
    value: float
    quantile: float | None
    since: datetime | None
    """The time of the first request under this limit. The figures cover the time since then, and
    give recent requests more weight."""
    mean: float | None
    """The mean for one request, including its backups. Null if the limit has a `quantile`."""
    beyond: float | None
    """If the limit has a `quantile`, the share of the requests that were past its `value`."""
    used: float | None
    """The use of the limit: 1 at the limit, and more past it. Null unless both the limit and the
    mean are positive."""
    estimated: float
    """The share of the calls that reported no value, and are counted as their arm's mean."""


class MetricReport(MetricResult):
    better: Literal["higher", "lower"]
    limit: LimitUse | None


class Segment(Answer):
    value: JsonValue
    """The key's value. Null if the context lacks the key, and "other" for the pooled values."""
    pooled: bool
    decisions: int
    """The segment's settled decisions."""
    verdict: Verdict
    leader: str | None
    lift: Lift | None
    arms: list[ArmResult]
    metrics: dict[str, MetricResult]


class Cell(Answer):
    """One combination of the values of a private context."""

    context: dict[str, JsonValue]
    share: float
    """The cell's estimated share of the people."""
    leader: str | None
    verdict: Verdict
    arms: list[ArmResult]


class FactorReport(Answer):
    verdict: Verdict
    """The verdict on this factor. Its `arm` is the name of a level."""
    leader: str | None
    levels: list[ArmReport]


class Covers(Answer):
    """The range of dates that the report covers, which contains the requested range."""

    since: datetime
    until: datetime


class ContextKey(Answer):
    """How much one context key matters, as the learner estimates it on its latest requests."""

    key: str
    share: float
    """The share of requests that would get a clearly worse arm if this key had the value of another
    request."""
    gain: float
    """The mean cost of that for a decision, in the outcome's unit. It is never negative."""


class Position(Answer):
    """The settled decisions at one position of the rankings."""

    position: int
    """The position, counted from 1."""
    learned: int
    mean: float | None
    """The unweighted mean of the learner's outcomes at this position."""
    baseline_mean: float | None
    """The unweighted mean of the holdout's and the shadow's outcomes at this position."""
    attention: float | None
    """What an arm is estimated to earn at this position, relative to the first position."""


class Shadow(Answer):
    decisions: int
    """The decisions that were made in shadow mode."""
    agreement: float
    """The share of those decisions in which the learner would also have chosen the baseline."""
    recent_agreement: float
    """The agreement over about the last 500 of those decisions."""


class Report(Answer):
    objective: Objective
    verdict: Verdict
    covers: Covers | None = None
    """Null unless the report is for a range of dates."""
    decisions: int
    """The sum of `learned`, `pending`, `expired`, `voided` and `forgotten`."""
    learned: int
    """The settled outcomes, including those that were clipped, skipped or imported."""
    pending: int
    so_far: float | None
    """The total reported so far for pending decisions. It is in no mean or verdict until they
    settle. Null for a range of dates."""
    expired: int
    voided: int
    forgotten: int
    """Settled decisions that retention deleted before the latest rebuild."""
    imported: int
    deferred: int
    """Decisions that are waiting to be activated. `decisions` does not include them."""
    switched: int
    """Subjects who were shown an arm other than their own, such as during a pause."""
    dropped: int
    """Decisions that an SDK made locally but could not upload. No other figure includes them."""
    arms: list[ArmReport]
    leader: str | None
    """The arm that seems best, proven or not. Each `gap` is measured from it."""
    lift: Lift | None
    noised: bool
    """Whether the experiment is private, so that its figures are estimated from noisy data."""
    warnings: list[Caution]
    metrics: dict[str, MetricReport] = {}
    factors: dict[str, FactorReport] = {}
    positions: list[Position] = []
    shadow: Shadow | None = None
    """Null unless some decisions were made in shadow."""
    context: list[ContextKey] | None = None
    """Up to 20 top-level context keys, the most important first. Null if none was measured."""
    segments: list[Segment] | None = None
    """With `by`, the results for each common value of that key."""
    cells: list[Cell] | None = None
    """Null unless the context is private."""

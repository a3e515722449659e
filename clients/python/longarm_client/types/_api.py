# Generated from the service's OpenAPI schema by `make generate`. Do not edit.

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NotRequired, TypeAlias, TypedDict

__all__ = [
    "ArmReport",
    "ArmResult",
    "ArmSettings",
    "ArmStatus",
    "ArmValue",
    "Caution",
    "Cell",
    "Change",
    "ChangedExperiment",
    "ContextKey",
    "Covers",
    "Erased",
    "Evaluation",
    "Experiment",
    "ExportFormat",
    "FactorReport",
    "FeedbackSettings",
    "Goal",
    "GroupMean",
    "History",
    "HoldoutSettings",
    "ImportedRow",
    "Interval",
    "Job",
    "Key",
    "Learned",
    "LearnerSettings",
    "Level",
    "Lift",
    "Limit",
    "LimitUse",
    "MetricArm",
    "MetricReport",
    "MetricResult",
    "MetricSettings",
    "NewKey",
    "Objective",
    "OfferedArm",
    "OutcomeBucket",
    "PolicyValue",
    "Position",
    "PrivacySettings",
    "Range",
    "RecentLift",
    "Report",
    "Role",
    "Segment",
    "Settings",
    "SettingsPatch",
    "Shadow",
    "SizeClass",
    "StartedImport",
    "TrafficBucket",
    "Verdict",
]


class ArmSettings(TypedDict):
    name: str
    payload: NotRequired[Any]
    """Any JSON value. It is handed back whenever this arm is chosen."""
    features: NotRequired[Mapping[str, Any] | Sequence[float] | None]
    """An object of named values, or a list of numbers."""
    max_share: NotRequired[float | None]
    """The largest probability that this arm may get, unless the offered arms leave no choice."""
    status: NotRequired[Literal["active", "paused", "retired"] | Literal["removed"]]
    """A removed arm leaves the settings, and frees its place. Its decisions stay in the log."""


ArmStatus: TypeAlias = Literal["active", "paused", "retired"] | Literal["removed"]


class Caution(TypedDict):
    code: Literal[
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
    message: str
    arm: str | None
    decision_id: str | None
    """The decision that the warning is about, if it is about a single one."""


class Change(TypedDict):
    """One entry of an experiment's record of changes."""

    id: int
    at: str
    summary: str
    key: str | None
    """
    The id of the key that made the change, or `admin` for the server's own key or for no
    key.
    """
    key_note: str | None
    """That key's note."""
    setting: str | None
    """The setting that changed, if any, such as `feedback` or `arms.bold.payload`."""
    before: Any
    after: Any
    """A value of over 4 KiB is replaced by a text that gives its size."""


class ContextKey(TypedDict):
    """How much one context key matters, as the learner estimates it on its latest requests."""

    key: str
    share: float
    """
    The share of requests that would get a clearly worse arm if this key had the value of
    another request.
    """
    gain: float
    """The mean cost of that for a decision, in the outcome's unit. It is never negative."""


class Covers(TypedDict):
    """The range of dates that the report covers, which contains the requested range."""

    since: str
    until: str


class Erased(TypedDict):
    decisions: int
    """How many decisions the subject was erased from."""


ExportFormat: TypeAlias = Literal["jsonl", "csv", "dsjson"]


class FeedbackSettings(TypedDict):
    window_seconds: NotRequired[float]
    """How long a decision takes feedback."""
    lag_seconds: NotRequired[float]
    """How long after the window a report may still arrive, if its `at` lies within the window."""
    default: NotRequired[float | None]
    """
    The outcome of a decision that gets no feedback. With a default, outcomes count when
    their window ends. Without one, such a decision teaches nothing.
    """
    combine: NotRequired[Literal["first", "sum"]]
    """Whether a decision has one outcome, or the sum of its reports."""
    bounds: NotRequired[Sequence[float] | None]
    """`[low, high]`: an outcome or a sum outside these is refused."""


Goal: TypeAlias = Literal["earn", "decide"]


class GroupMean(TypedDict):
    count: int
    mean: float


class HoldoutSettings(TypedDict):
    arm: NotRequired[str | None]
    """The arm that the holdout always gets. Without one, it gets each request's `baseline`."""
    share: float
    """The share of subjects who are held out, for the learner to be compared with."""


class Interval(TypedDict):
    estimate: float
    low: float
    high: float


class Learned(TypedDict):
    """
    What the learner was told about a decision, besides the row's own fields. Exports have
    it.
    """

    in_order: NotRequired[bool]
    """Whether the rows come in the order of time."""
    outcome: NotRequired[float | None]
    """The outcome as it was when the decision settled, if it has changed since."""
    default: NotRequired[float | None]
    scale: NotRequired[float | None]
    pending: NotRequired[int]
    version: NotRequired[int | None]
    ranked: NotRequired[bool]
    swaps: NotRequired[Sequence[float]]
    has_slot: NotRequired[bool]
    taught: NotRequired[bool]
    """False for a stand-in whose outcome was learned through its subject's own decision."""
    delivery: NotRequired[int]
    """Rows whose feedback arrived between the same two decisions share this number."""
    serial: NotRequired[int]
    """A learner that follows drift takes the rows of one delivery in the order of this number."""
    draw: NotRequired[int | None]
    """The sequence number of the decision's request, if it is known."""


class LearnerSettings(TypedDict):
    """A learner's settings. Each kind of learner takes some of these fields."""

    kind: Literal["auto", "uniform", "ftpl", "hvt-ucb", "linucb", "thompson"]
    contamination: NotRequired[float]
    horizon: NotRequired[int | None]
    """How many decisions you expect. The experiment may run past it."""
    moment: NotRequired[float]
    """The highest moment that the outcomes are known to have; 2 means a finite variance."""
    scale: NotRequired[float | None]
    tuning: NotRequired[Literal["practical", "theory"]]
    """`theory` is the paper's algorithm with nothing added."""
    weighting: NotRequired[Literal["resampled", "plain"]]
    """`plain` weights an outcome by 1/probability: the same mean as resampling, less variance."""
    exploration: NotRequired[float]
    """Multiplies the bonus for uncertainty; below 1 the learner is greedier."""
    max_coefficient_norm: NotRequired[float | None]
    """
    The most that a feature vector of length 1 can earn or lose on average. Unless given it
    is 1, or in `practical` tuning it is estimated.
    """
    max_feature_norm: NotRequired[float]
    """The greatest Euclidean length of an arm's features. A longer vector is refused."""


class Level(TypedDict):
    name: str | bool | int | float
    status: NotRequired[Literal["active", "paused", "removed"]]
    """A removed level leaves the settings with its combinations. Their log stays."""


class Limit(TypedDict):
    """Something that the log cannot tell."""

    code: Literal[
        "no_rounds",
        "deterministic",
        "zero_probability",
        "missing_outcomes",
        "few_samples",
        "few_large_outcomes",
        "not_always_offered",
        "weights_do_not_add_up",
        "similar_arms",
        "little_overlap",
        "not_in_order",
        "own_learner",
        "past_limit",
    ]
    message: str


class LimitUse(TypedDict):
    value: float
    quantile: float | None
    since: str | None
    """
    The time of the first request under this limit. The figures cover the time since then,
    and give recent requests more weight.
    """
    mean: float | None
    """The mean for one request, including its backups. Null if the limit has a `quantile`."""
    beyond: float | None
    """If the limit has a `quantile`, the share of the requests that were past its `value`."""
    used: float | None
    """
    The use of the limit: 1 at the limit, and more past it. Null unless both the limit and
    the mean are positive.
    """
    estimated: float
    """The share of the calls that reported no value, and are counted as their arm's mean."""


class MetricArm(TypedDict):
    name: str
    learned: int
    """The arm's decisions that have a value of this metric."""
    mean: float | None
    estimate: Interval | None
    gap: Interval | None
    """The arm's mean minus that of the arm that leads in the objective."""
    percentiles: dict[str, float] | None


class MetricSettings(TypedDict):
    better: NotRequired[Literal["higher", "lower"]]
    default: NotRequired[float | None]
    """The metric's value for a decision that finishes without a report of it."""
    limit: NotRequired[float | None]
    """The learner keeps the metric's mean per request on the `better` side of this."""
    quantile: NotRequired[float | None]
    """
    With `limit`: this quantile, such as 0.95, is kept within the limit, in place of the
    mean.
    """
    bounds: NotRequired[Sequence[float] | None]
    """`[low, high]`: a value or a sum outside these is refused. A `client` key needs them."""


Objective: TypeAlias = Literal["reward", "loss"]


class OfferedArm(TypedDict):
    name: str
    payload: NotRequired[Any]
    """Any JSON value. It is handed back whenever this arm is chosen."""
    features: NotRequired[Mapping[str, Any] | Sequence[float] | None]
    """An object of named values, or a list of numbers."""
    max_share: NotRequired[float | None]
    """The largest probability that this arm may get, unless the offered arms leave no choice."""


class OutcomeBucket(TypedDict):
    """The outcomes that settled during one bucket of time."""

    start: str
    seconds: int
    learner: GroupMean | None
    holdout: GroupMean | None


class PolicyValue(TypedDict):
    name: str
    estimate: Interval | None
    """The policy's mean outcome. Null if the log cannot tell."""
    difference: Interval | None
    """The policy's mean minus the mean that was actually earned in the same rounds."""
    effective_samples: float
    rounds: int
    limits_used: dict[str, float | None]
    """The use of each metric's limit: 1 at the limit, and more past it."""


class Position(TypedDict):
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


class PrivacySettings(TypedDict):
    epsilon: float
    """
    Each report is ε-differentially private with respect to its outcome, and with `context`
    with respect to its context and its arm too.
    """
    low: float
    high: float
    """Clients clamp outcomes to [low, high]."""
    mechanism: NotRequired[Literal["laplace", "one-bit", "subset-selection"]]
    """With `context` it is `subset-selection`, and may be left out."""
    context: NotRequired[Mapping[str, Sequence[str | int | bool | None]] | None]
    """
    Each key of the context, with all the values that it may have. Devices then pick their
    own arms, and send neither the context, the arm nor the subject.
    """


class Range(TypedDict):
    """The numbers from `low` to `high`, both included."""

    low: float
    high: float
    step: float


class RecentLift(TypedDict):
    """The lift over the decisions made from `since` on, on the same scale as the overall lift."""

    estimate: float
    low: float
    high: float
    since: str


Role: TypeAlias = Literal["admin", "reader", "editor", "server", "client"]


class Settings(TypedDict):
    factors: NotRequired[Mapping[str, Sequence[str | bool | int | float | Level] | Range]]
    """
    In place of `arms`: each factor's levels, or a range of numbers. Every combination is an
    arm, whose payload has its levels.
    """
    arms: NotRequired[Sequence[str | ArmSettings]]
    """May be left out where every `/act` brings its own."""
    objective: NotRequired[Literal["reward", "loss"]]
    """`reward` is maximised and `loss` minimised. It names the field that `/feedback` takes."""
    learner: NotRequired[LearnerSettings]
    feedback: NotRequired[FeedbackSettings]
    """A decision keeps the window, the default and the `combine` that it was made with."""
    holdout: NotRequired[HoldoutSettings | None]
    privacy: NotRequired[PrivacySettings | None]
    seed: NotRequired[int | None]
    """Makes the choices repeatable. Without one, a secret seed is drawn."""
    exploration_floor: NotRequired[float | None]
    """
    The share of decisions that is spread evenly over the candidates. Left out, it is 0, or
    0.1 for a deterministic learner whose outcomes wait for the end of their window.
    """
    paused_on: NotRequired[str | None]
    """While this names an arm, every decision gets that arm. Null resumes the experiment."""
    retention_seconds: NotRequired[float | None]
    """
    Finished decisions older than this are deleted from the log for good. What they taught
    is kept. Only an admin may set it.
    """
    goal: NotRequired[Literal["earn", "decide"]]
    """
    `earn` loses as little as it can. `decide` spreads traffic so as to reach a verdict
    soon, and then plays the winner.
    """
    tolerance: NotRequired[float | None]
    """A difference between arms, in the outcome's unit, that is too small to matter."""
    planned_decisions: NotRequired[int | None]
    """
    How many decisions you mean to wait for. The verdict comes earlier up to that number,
    which `longarm plan` suggests.
    """
    segments: NotRequired[Sequence[str]]
    """
    Top-level keys of the context to report by. A change takes effect once the log has been
    read again.
    """
    sticky_seconds: NotRequired[float | None]
    """
    How long a subject keeps their arm, and their reports count in the results. The learner
    still learns when the window ends. Left out, it is the window.
    """
    metrics: NotRequired[Mapping[str, MetricSettings]]
    """Further outcomes to follow, by name."""
    shadow: NotRequired[bool]
    """Everyone gets the request's `baseline`, and the learner only learns."""


class SettingsPatch(TypedDict):
    """
    A setting that is left out stays as it is. One that never changes may be sent with its
    present value, so that the answer to a GET or a PATCH can be edited and sent back.
    """

    factors: NotRequired[Mapping[str, Sequence[str | bool | int | float | Level] | Range]]
    """By factor, levels to add, pause, resume or remove. A range adds the levels that it has."""
    arms: NotRequired[Sequence[str | ArmSettings]]
    """Arms to add or, by name, to change or remove."""
    learner: NotRequired[LearnerSettings | None]
    """A new learner. It is trained on the log, and takes over when it has caught up."""
    feedback: NotRequired[FeedbackSettings]
    """A decision keeps the window, the default and the `combine` that it was made with."""
    exploration_floor: NotRequired[float | None]
    """
    The share of decisions that is spread evenly over the candidates. Left out, it is 0, or
    0.1 for a deterministic learner whose outcomes wait for the end of their window.
    """
    paused_on: NotRequired[str | None]
    """While this names an arm, every decision gets that arm. Null resumes the experiment."""
    retention_seconds: NotRequired[float | None]
    """
    Finished decisions older than this are deleted from the log for good. What they taught
    is kept. Only an admin may set it.
    """
    goal: NotRequired[Literal["earn", "decide"]]
    """
    `earn` loses as little as it can. `decide` spreads traffic so as to reach a verdict
    soon, and then plays the winner.
    """
    tolerance: NotRequired[float | None]
    """A difference between arms, in the outcome's unit, that is too small to matter."""
    segments: NotRequired[Sequence[str]]
    """
    Top-level keys of the context to report by. A change takes effect once the log has been
    read again.
    """
    sticky_seconds: NotRequired[float | None]
    """
    How long a subject keeps their arm, and their reports count in the results. The learner
    still learns when the window ends. Left out, it is the window.
    """
    metrics: NotRequired[Mapping[str, MetricSettings | None]]
    """Metrics to add, to change or, with null, to remove. A new one counts for new decisions."""
    shadow: NotRequired[bool]
    """Everyone gets the request's `baseline`, and the learner only learns."""
    forget: NotRequired[bool]
    """Go on even if retention has deleted outcomes that would then be forgotten."""
    force: NotRequired[bool]
    """Turn `shadow` on even though recent requests had no `baseline`."""
    etag: NotRequired[str | None]
    """As `If-Match`: the patch is refused if the settings have changed since they had this."""


class Shadow(TypedDict):
    decisions: int
    """The decisions that were made in shadow mode."""
    agreement: float
    """The share of those decisions in which the learner would also have chosen the baseline."""
    recent_agreement: float
    """The agreement over about the last 500 of those decisions."""


class SizeClass(TypedDict):
    """Outcomes from `low` to `high`. Each class is twice as wide as the one nearer to 0."""

    low: float
    high: float
    count: int
    clipped: int
    skipped: int


class TrafficBucket(TypedDict):
    start: str
    seconds: int
    decisions: dict[str, int]
    """The decisions of each of the 50 most played arms."""
    others: int


class Verdict(TypedDict):
    code: Literal[
        "too_early",
        "beats_holdout",
        "trails_holdout",
        "best_arm",
        "depends_on_context",
        "no_difference",
    ]
    sentence: str
    arm: str | None
    """The arm that is proven best, if nothing has changed since the proof."""
    decisions_needed: int | None
    """
    While it is too early, roughly how many more decisions a proof needs at the current
    shares of traffic.
    """
    risk: float | None
    """A 95% upper bound on how far the leader is behind the best arm, in the outcome's unit."""
    since: str | None
    """The start of the period that the verdict is about. It moves forward after a change."""
    until: str | None
    """When the proof of `arm` was complete."""
    caveats: list[Literal["worse_in_a_metric", "may_trail_in_a_segment", "may_trail_the_learner"]]
    """Reasons not to give `arm` to everyone without a closer look. The sentence explains each."""


class ArmReport(TypedDict):
    name: str
    status: Literal["active", "paused", "retired"] | Literal["removed"]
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
    missing: int
    """The arm's decisions that are pending or have expired."""
    so_far: float | None
    """The total reported so far for the arm's pending decisions. Null for a range of dates."""
    clipped: int
    """Outcomes that the learner reduced because they were too large."""
    skipped: int
    """Outcomes that the learner ignored because they were too large."""
    percentiles: dict[str, float] | None
    """The percentiles of the arm's outcomes, accurate to 2%."""


class ArmResult(TypedDict):
    name: str
    status: Literal["active", "paused", "retired"] | Literal["removed"]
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


class ArmValue(TypedDict):
    name: str
    offered: int
    played: int
    effective_samples: float
    self_normalised: Interval | None
    plain: Interval | None
    limits_used: dict[str, float | None]
    """The use of each metric's limit: 1 at the limit, and more past it. Backups are left out."""


class Cell(TypedDict):
    """One combination of the values of a private context."""

    context: dict[str, Any]
    share: float
    """The cell's estimated share of the people."""
    leader: str | None
    verdict: Verdict
    arms: list[ArmResult]


class Evaluation(TypedDict):
    rounds: int
    mean: float | None
    """The mean outcome that was actually earned."""
    left_out: dict[str, int]
    arms: list[ArmValue]
    policies: list[PolicyValue]
    """The learners and the rules that were asked about."""
    limits: list[Limit]


class Experiment(TypedDict):
    """An experiment's settings. Only an admin is shown the seed."""

    factors: dict[str, list[str | bool | int | float | Level] | Range]
    """
    In place of `arms`: each factor's levels, or a range of numbers. Every combination is an
    arm, whose payload has its levels.
    """
    arms: list[ArmSettings]
    """May be left out where every `/act` brings its own."""
    objective: Literal["reward", "loss"]
    """`reward` is maximised and `loss` minimised. It names the field that `/feedback` takes."""
    learner: LearnerSettings
    feedback: FeedbackSettings
    """A decision keeps the window, the default and the `combine` that it was made with."""
    holdout: HoldoutSettings | None
    privacy: PrivacySettings | None
    seed: int | None
    """Makes the choices repeatable. Without one, a secret seed is drawn."""
    exploration_floor: float | None
    """
    The share of decisions that is spread evenly over the candidates. Left out, it is 0, or
    0.1 for a deterministic learner whose outcomes wait for the end of their window.
    """
    paused_on: str | None
    """While this names an arm, every decision gets that arm. Null resumes the experiment."""
    retention_seconds: float | None
    """
    Finished decisions older than this are deleted from the log for good. What they taught
    is kept. Only an admin may set it.
    """
    goal: Literal["earn", "decide"]
    """
    `earn` loses as little as it can. `decide` spreads traffic so as to reach a verdict
    soon, and then plays the winner.
    """
    tolerance: float | None
    """A difference between arms, in the outcome's unit, that is too small to matter."""
    planned_decisions: int | None
    """
    How many decisions you mean to wait for. The verdict comes earlier up to that number,
    which `longarm plan` suggests.
    """
    segments: list[str]
    """
    Top-level keys of the context to report by. A change takes effect once the log has been
    read again.
    """
    sticky_seconds: float | None
    """
    How long a subject keeps their arm, and their reports count in the results. The learner
    still learns when the window ends. Left out, it is the window.
    """
    metrics: dict[str, MetricSettings]
    """Further outcomes to follow, by name."""
    shadow: bool
    """Everyone gets the request's `baseline`, and the learner only learns."""
    name: str
    created_at: str
    etag: str
    """A hash that changes with the settings. The `ETag` header has it too."""


class FactorReport(TypedDict):
    verdict: Verdict
    """The verdict on this factor. Its `arm` is the name of a level."""
    leader: str | None
    levels: list[ArmReport]


class History(TypedDict):
    """
    Each series has up to 100 buckets, which widen as the experiment ages. Empty buckets are
    left out.
    """

    traffic: list[TrafficBucket]
    outcomes: list[OutcomeBucket]
    distribution: list[SizeClass]


class ImportedRow(TypedDict):
    """One past decision, with its outcome."""

    row: int
    """Rows are learned in the order of this number, and errors name it."""
    arm: str
    outcome: float | None
    """Null for a row that has only metrics."""
    probability: NotRequired[float | None]
    """The probability with which the arm was drawn, if it is known."""
    context: NotRequired[Mapping[str, Any] | None]
    arms: NotRequired[Sequence[str | OfferedArm] | None]
    """
    The candidates. By default, all the arms of the experiment and of the rows that list
    none.
    """
    probabilities: NotRequired[Sequence[float] | None]
    """The probability of each of `arms`."""
    metrics: NotRequired[Mapping[str, float] | None]
    position: NotRequired[int | None]
    holdout: NotRequired[bool]
    shadow: NotRequired[bool]
    backup: NotRequired[bool]
    defaulted: NotRequired[bool]
    learned: NotRequired[Learned | None]
    sample_rate: NotRequired[float | None]
    metric_sample_rates: NotRequired[Mapping[str, float] | None]


class Job(TypedDict):
    """Background work on an experiment's whole log: a rebuild or an evaluation."""

    id: int
    summary: str
    status: Literal["queued", "running", "done", "failed"]
    """The experiment serves from its old state until the job is `done`."""
    done: int
    """Outcomes read so far."""
    total: int
    """How many outcomes there are to read."""
    error: str | None
    """Why the job failed, if it did."""
    created_at: str
    voided: int | None
    """For a void, how many decisions it takes out, not counting those that were void already."""
    evaluation: Evaluation | None
    """What an evaluation found, once it is done."""


class Key(TypedDict):
    """A key, without its secret."""

    id: str
    role: Role
    experiments: list[str] | None
    """The experiments that the key is limited to, or null if it may use them all."""
    note: str | None
    local: bool
    created_at: str


class Lift(TypedDict):
    """The learner's mean minus the holdout's. Its 95% intervals may be read at any time."""

    estimate: float
    low: float
    high: float
    per: Literal["subject", "decision", "ranking"]
    adjusted: bool
    """
    Whether the lift is adjusted for the context. If so, it differs a little from the plain
    difference of the means.
    """
    relative: Interval | None
    """The lift as a share of the holdout's mean. Null while that mean may be 0."""
    total: Interval
    """The lift summed over all of the learner's traffic."""
    recent: RecentLift | None


class MetricReport(TypedDict):
    mean: float | None
    """The mean over all decisions that have a value of this metric, including the holdout's."""
    lift: Lift | None
    arms: list[MetricArm]
    better: Literal["higher", "lower"]
    limit: LimitUse | None


class MetricResult(TypedDict):
    """The results for one metric. The intervals of all the metrics hold together at 95%."""

    mean: float | None
    """The mean over all decisions that have a value of this metric, including the holdout's."""
    lift: Lift | None
    arms: list[MetricArm]


class NewKey(TypedDict):
    """A key that has just been created, with its secret."""

    id: str
    role: Role
    experiments: list[str] | None
    """The experiments that the key is limited to, or null if it may use them all."""
    note: str | None
    local: bool
    created_at: str
    key: str
    """The secret, which is shown only this once. The server stores only its hash."""


class Segment(TypedDict):
    value: Any
    """The key's value. Null if the context lacks the key, and "other" for the pooled values."""
    pooled: bool
    decisions: int
    """The segment's settled decisions."""
    verdict: Verdict
    leader: str | None
    lift: Lift | None
    arms: list[ArmResult]
    metrics: dict[str, MetricResult]


class StartedImport(TypedDict):
    id: int
    """The id to send the import's rows to."""
    job: Job | None
    """Set if this file was sent before and is still being learned. Then just wait for the job."""


class ChangedExperiment(TypedDict):
    factors: dict[str, list[str | bool | int | float | Level] | Range]
    """
    In place of `arms`: each factor's levels, or a range of numbers. Every combination is an
    arm, whose payload has its levels.
    """
    arms: list[ArmSettings]
    """May be left out where every `/act` brings its own."""
    objective: Literal["reward", "loss"]
    """`reward` is maximised and `loss` minimised. It names the field that `/feedback` takes."""
    learner: LearnerSettings
    feedback: FeedbackSettings
    """A decision keeps the window, the default and the `combine` that it was made with."""
    holdout: HoldoutSettings | None
    privacy: PrivacySettings | None
    seed: int | None
    """Makes the choices repeatable. Without one, a secret seed is drawn."""
    exploration_floor: float | None
    """
    The share of decisions that is spread evenly over the candidates. Left out, it is 0, or
    0.1 for a deterministic learner whose outcomes wait for the end of their window.
    """
    paused_on: str | None
    """While this names an arm, every decision gets that arm. Null resumes the experiment."""
    retention_seconds: float | None
    """
    Finished decisions older than this are deleted from the log for good. What they taught
    is kept. Only an admin may set it.
    """
    goal: Literal["earn", "decide"]
    """
    `earn` loses as little as it can. `decide` spreads traffic so as to reach a verdict
    soon, and then plays the winner.
    """
    tolerance: float | None
    """A difference between arms, in the outcome's unit, that is too small to matter."""
    planned_decisions: int | None
    """
    How many decisions you mean to wait for. The verdict comes earlier up to that number,
    which `longarm plan` suggests.
    """
    segments: list[str]
    """
    Top-level keys of the context to report by. A change takes effect once the log has been
    read again.
    """
    sticky_seconds: float | None
    """
    How long a subject keeps their arm, and their reports count in the results. The learner
    still learns when the window ends. Left out, it is the window.
    """
    metrics: dict[str, MetricSettings]
    """Further outcomes to follow, by name."""
    shadow: bool
    """Everyone gets the request's `baseline`, and the learner only learns."""
    name: str
    created_at: str
    etag: str
    """A hash that changes with the settings. The `ETag` header has it too."""
    job: Job | None
    """
    The rebuild, if the learner or the segments changed. Until it is done, the old ones are
    shown.
    """


class Report(TypedDict):
    objective: Literal["reward", "loss"]
    verdict: Verdict
    covers: Covers | None
    """Null unless the report is for a range of dates."""
    decisions: int
    """The sum of `learned`, `pending`, `expired`, `voided` and `forgotten`."""
    learned: int
    """The settled outcomes, including those that were clipped, skipped or imported."""
    pending: int
    so_far: float | None
    """
    The total reported so far for pending decisions. It is in no mean or verdict until they
    settle. Null for a range of dates.
    """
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
    metrics: dict[str, MetricReport]
    factors: dict[str, FactorReport]
    positions: list[Position]
    shadow: Shadow | None
    """Null unless some decisions were made in shadow."""
    context: list[ContextKey] | None
    """Up to 20 top-level context keys, the most important first. Null if none was measured."""
    segments: list[Segment] | None
    """With `by`, the results for each common value of that key."""
    cells: list[Cell] | None
    """Null unless the context is private."""

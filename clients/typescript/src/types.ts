// Generated from the service's OpenAPI schema by `make generate`. Do not edit.

export type ArmReport = {
  name: string;
  status: ("active" | "paused" | "retired") | "removed";
  decisions: number;
  learned: number;
  /** The unweighted mean of the arm's outcomes. */
  mean: number | null;
  /** The arm's share of the learner's recent decisions. */
  share: number;
  /** The arm's mean if it had been played in every request so far that offered it. */
  estimate: Interval | null;
  /** The arm's mean minus the leader's, on requests that offered both, since `verdict.since`. */
  gap: Interval | null;
  /** The estimated probability that this is the best arm. It is not a proof. */
  chance_best: number;
  /** The arm's decisions that are pending or have expired. */
  missing: number;
  /** The total reported so far for the arm's pending decisions. Null for a range of dates. */
  so_far: number | null;
  /** Outcomes that the learner reduced because they were too large. */
  clipped: number;
  /** Outcomes that the learner ignored because they were too large. */
  skipped: number;
  /** The percentiles of the arm's outcomes, accurate to 2%. */
  percentiles: {
    [key: string]: number;
  } | null;
};

export type ArmResult = {
  name: string;
  status: ("active" | "paused" | "retired") | "removed";
  decisions: number;
  learned: number;
  /** The unweighted mean of the arm's outcomes. */
  mean: number | null;
  /** The arm's share of the learner's recent decisions. */
  share: number;
  /** The arm's mean if it had been played in every request so far that offered it. */
  estimate: Interval | null;
  /** The arm's mean minus the leader's, on requests that offered both, since `verdict.since`. */
  gap: Interval | null;
  /** The estimated probability that this is the best arm. It is not a proof. */
  chance_best: number;
};

export type ArmSettings = {
  name: string;
  /** Any JSON value. It is handed back whenever this arm is chosen. */
  payload?: unknown;
  /** An object of named values, or a list of numbers. */
  features?: object | readonly number[] | null;
  /** The largest probability that this arm may get, unless the offered arms leave no choice. */
  max_share?: number | null;
  /** A removed arm leaves the settings, and frees its place. Its decisions stay in the log. */
  status?: ("active" | "paused" | "retired") | "removed";
};

export type ArmStatus = ("active" | "paused" | "retired") | "removed";

export type ArmValue = {
  name: string;
  offered: number;
  played: number;
  effective_samples: number;
  self_normalised: Interval | null;
  plain: Interval | null;
  /** The use of each metric's limit: 1 at the limit, and more past it. Backups are left out. */
  limits_used: {
    [key: string]: number | null;
  };
};

export type Caution = {
  code:
    | "no_feedback"
    | "feedback_stopped"
    | "feedback_gap"
    | "one_outcome_only"
    | "mostly_expired"
    | "mostly_skipped"
    | "unreadable_state"
    | "catching_up"
    | "arm_silent"
    | "arm_missing_outcomes"
    | "arm_overtaken"
    | "extreme_outcomes"
    | "too_few_large_outcomes"
    | "holdout_share"
    | "frequent_subject"
    | "context_ignored"
    | "metric_worse"
    | "metric_missing"
    | "limit_not_kept";
  message: string;
  arm: string | null;
  /** The decision that the warning is about, if it is about a single one. */
  decision_id: string | null;
};

/** One combination of the values of a private context. */
export type Cell = {
  context: object;
  /** The cell's estimated share of the people. */
  share: number;
  leader: string | null;
  verdict: Verdict;
  arms: ArmResult[];
};

/** One entry of an experiment's record of changes. */
export type Change = {
  id: number;
  at: string;
  summary: string;
  /**
   * The id of the key that made the change, or `admin` for the server's own key or for no
   * key.
   */
  key: string | null;
  /** That key's note. */
  key_note: string | null;
  /** The setting that changed, if any, such as `feedback` or `arms.bold.payload`. */
  setting: string | null;
  before: unknown;
  /** A value of over 4 KiB is replaced by a text that gives its size. */
  after: unknown;
};

export type ChangedExperiment = {
  /**
   * In place of `arms`: each factor's levels, or a range of numbers. Every combination is an
   * arm, whose payload has its levels.
   */
  factors: {
    [key: string]: ((string | boolean | number) | Level)[] | Range;
  };
  /** May be left out where every `/act` brings its own. */
  arms: ArmSettings[];
  /**
   * `reward` is maximised and `loss` minimised. It names the field that `/feedback` takes.
   */
  objective: "reward" | "loss";
  learner: LearnerSettings;
  /** A decision keeps the window, the default and the `combine` that it was made with. */
  feedback: FeedbackSettings;
  holdout: HoldoutSettings | null;
  privacy: PrivacySettings | null;
  /** Makes the choices repeatable. Without one, a secret seed is drawn. */
  seed: number | null;
  /**
   * The share of decisions that is spread evenly over the candidates. Left out, it is 0, or
   * 0.1 for a deterministic learner whose outcomes wait for the end of their window.
   */
  exploration_floor: number | null;
  /** While this names an arm, every decision gets that arm. Null resumes the experiment. */
  paused_on: string | null;
  /**
   * Finished decisions older than this are deleted from the log for good. What they taught
   * is kept. Only an admin may set it.
   */
  retention_seconds: number | null;
  /**
   * `earn` loses as little as it can. `decide` spreads traffic so as to reach a verdict
   * soon, and then plays the winner.
   */
  goal: "earn" | "decide";
  /** A difference between arms, in the outcome's unit, that is too small to matter. */
  tolerance: number | null;
  /**
   * How many decisions you mean to wait for. The verdict comes earlier up to that number,
   * which `longarm plan` suggests.
   */
  planned_decisions: number | null;
  /**
   * Top-level keys of the context to report by. A change takes effect once the log has been
   * read again.
   */
  segments: string[];
  /**
   * How long a subject keeps their arm, and their reports count in the results. The learner
   * still learns when the window ends. Left out, it is the window.
   */
  sticky_seconds: number | null;
  /** Further outcomes to follow, by name. */
  metrics: {
    [key: string]: MetricSettings;
  };
  /** Everyone gets the request's `baseline`, and the learner only learns. */
  shadow: boolean;
  name: string;
  created_at: string;
  /** A hash that changes with the settings. The `ETag` header has it too. */
  etag: string;
  /**
   * The rebuild, if the learner or the segments changed. Until it is done, the old ones are
   * shown.
   */
  job: Job | null;
};

/** How much one context key matters, as the learner estimates it on its latest requests. */
export type ContextKey = {
  key: string;
  /**
   * The share of requests that would get a clearly worse arm if this key had the value of
   * another request.
   */
  share: number;
  /** The mean cost of that for a decision, in the outcome's unit. It is never negative. */
  gain: number;
};

/** The range of dates that the report covers, which contains the requested range. */
export type Covers = {
  since: string;
  until: string;
};

export type Erased = {
  /** How many decisions the subject was erased from. */
  decisions: number;
};

export type Evaluation = {
  rounds: number;
  /** The mean outcome that was actually earned. */
  mean: number | null;
  left_out: {
    [key: string]: number;
  };
  arms: ArmValue[];
  /** The learners and the rules that were asked about. */
  policies: PolicyValue[];
  limits: Limit[];
};

/** An experiment's settings. Only an admin is shown the seed. */
export type Experiment = {
  /**
   * In place of `arms`: each factor's levels, or a range of numbers. Every combination is an
   * arm, whose payload has its levels.
   */
  factors: {
    [key: string]: ((string | boolean | number) | Level)[] | Range;
  };
  /** May be left out where every `/act` brings its own. */
  arms: ArmSettings[];
  /**
   * `reward` is maximised and `loss` minimised. It names the field that `/feedback` takes.
   */
  objective: "reward" | "loss";
  learner: LearnerSettings;
  /** A decision keeps the window, the default and the `combine` that it was made with. */
  feedback: FeedbackSettings;
  holdout: HoldoutSettings | null;
  privacy: PrivacySettings | null;
  /** Makes the choices repeatable. Without one, a secret seed is drawn. */
  seed: number | null;
  /**
   * The share of decisions that is spread evenly over the candidates. Left out, it is 0, or
   * 0.1 for a deterministic learner whose outcomes wait for the end of their window.
   */
  exploration_floor: number | null;
  /** While this names an arm, every decision gets that arm. Null resumes the experiment. */
  paused_on: string | null;
  /**
   * Finished decisions older than this are deleted from the log for good. What they taught
   * is kept. Only an admin may set it.
   */
  retention_seconds: number | null;
  /**
   * `earn` loses as little as it can. `decide` spreads traffic so as to reach a verdict
   * soon, and then plays the winner.
   */
  goal: "earn" | "decide";
  /** A difference between arms, in the outcome's unit, that is too small to matter. */
  tolerance: number | null;
  /**
   * How many decisions you mean to wait for. The verdict comes earlier up to that number,
   * which `longarm plan` suggests.
   */
  planned_decisions: number | null;
  /**
   * Top-level keys of the context to report by. A change takes effect once the log has been
   * read again.
   */
  segments: string[];
  /**
   * How long a subject keeps their arm, and their reports count in the results. The learner
   * still learns when the window ends. Left out, it is the window.
   */
  sticky_seconds: number | null;
  /** Further outcomes to follow, by name. */
  metrics: {
    [key: string]: MetricSettings;
  };
  /** Everyone gets the request's `baseline`, and the learner only learns. */
  shadow: boolean;
  name: string;
  created_at: string;
  /** A hash that changes with the settings. The `ETag` header has it too. */
  etag: string;
};

export type ExportFormat = "jsonl" | "csv" | "dsjson";

export type FactorReport = {
  /** The verdict on this factor. Its `arm` is the name of a level. */
  verdict: Verdict;
  leader: string | null;
  levels: ArmReport[];
};

export type FeedbackSettings = {
  /** How long a decision takes feedback. */
  window_seconds?: number;
  /** How long after the window a report may still arrive, if its `at` lies within the window. */
  lag_seconds?: number;
  /**
   * The outcome of a decision that gets no feedback. With a default, outcomes count when
   * their window ends. Without one, such a decision teaches nothing.
   */
  default?: number | null;
  /**
   * Whether a decision has one outcome, or the sum of its reports.
   */
  combine?: "first" | "sum";
  /** `[low, high]`: an outcome or a sum outside these is refused. */
  bounds?: readonly number[] | null;
};

export type Goal = "earn" | "decide";

export type GroupMean = {
  count: number;
  mean: number;
};

/**
 * Each series has up to 100 buckets, which widen as the experiment ages. Empty buckets are
 * left out.
 */
export type History = {
  traffic: TrafficBucket[];
  outcomes: OutcomeBucket[];
  distribution: SizeClass[];
};

export type HoldoutSettings = {
  /** The arm that the holdout always gets. Without one, it gets each request's `baseline`. */
  arm?: string | null;
  /** The share of subjects who are held out, for the learner to be compared with. */
  share: number;
};

/** One past decision, with its outcome. */
export type ImportedRow = {
  /** Rows are learned in the order of this number, and errors name it. */
  row: number;
  arm: string;
  /** Null for a row that has only metrics. */
  outcome: number | null;
  /** The probability with which the arm was drawn, if it is known. */
  probability?: number | null;
  context?: object | null;
  /**
   * The candidates. By default, all the arms of the experiment and of the rows that list
   * none.
   */
  arms?: readonly (string | OfferedArm)[] | null;
  /** The probability of each of `arms`. */
  probabilities?: readonly number[] | null;
  metrics?: {
    [key: string]: number;
  } | null;
  position?: number | null;
  holdout?: boolean;
  shadow?: boolean;
  backup?: boolean;
  defaulted?: boolean;
  learned?: Learned | null;
  sample_rate?: number | null;
  metric_sample_rates?: {
    [key: string]: number;
  } | null;
};

export type Interval = {
  estimate: number;
  low: number;
  high: number;
};

/** Background work on an experiment's whole log: a rebuild or an evaluation. */
export type Job = {
  id: number;
  summary: string;
  /**
   * The experiment serves from its old state until the job is `done`.
   */
  status: "queued" | "running" | "done" | "failed";
  /** Outcomes read so far. */
  done: number;
  /** How many outcomes there are to read. */
  total: number;
  /** Why the job failed, if it did. */
  error: string | null;
  created_at: string;
  /** For a void, how many decisions it takes out, not counting those that were void already. */
  voided: number | null;
  /** What an evaluation found, once it is done. */
  evaluation: Evaluation | null;
};

/** A key, without its secret. */
export type Key = {
  id: string;
  role: Role;
  /** The experiments that the key is limited to, or null if it may use them all. */
  experiments: string[] | null;
  note: string | null;
  local: boolean;
  created_at: string;
};

/**
 * What the learner was told about a decision, besides the row's own fields. Exports have
 * it.
 */
export type Learned = {
  /** Whether the rows come in the order of time. */
  in_order?: boolean;
  /** The outcome as it was when the decision settled, if it has changed since. */
  outcome?: number | null;
  default?: number | null;
  scale?: number | null;
  pending?: number;
  version?: number | null;
  ranked?: boolean;
  swaps?: readonly number[];
  has_slot?: boolean;
  /** False for a stand-in whose outcome was learned through its subject's own decision. */
  taught?: boolean;
  /** Rows whose feedback arrived between the same two decisions share this number. */
  delivery?: number;
  /** A learner that follows drift takes the rows of one delivery in the order of this number. */
  serial?: number;
  /** The sequence number of the decision's request, if it is known. */
  draw?: number | null;
};

/** A learner's settings. Each kind of learner takes some of these fields. */
export type LearnerSettings = {
  kind: "auto" | "uniform" | "ftpl" | "hvt-ucb" | "linucb" | "thompson";
  contamination?: number;
  /** How many decisions you expect. The experiment may run past it. */
  horizon?: number | null;
  /** The highest moment that the outcomes are known to have; 2 means a finite variance. */
  moment?: number;
  scale?: number | null;
  /**
   * `theory` is the paper's algorithm with nothing added.
   */
  tuning?: "practical" | "theory";
  /**
   * `plain` weights an outcome by 1/probability: the same mean as resampling, less variance.
   */
  weighting?: "resampled" | "plain";
  /** Multiplies the bonus for uncertainty; below 1 the learner is greedier. */
  exploration?: number;
  /**
   * The most that a feature vector of length 1 can earn or lose on average. Unless given it
   * is 1, or in `practical` tuning it is estimated.
   */
  max_coefficient_norm?: number | null;
  /** The greatest Euclidean length of an arm's features. A longer vector is refused. */
  max_feature_norm?: number;
};

export type Level = {
  name: string | boolean | number;
  /**
   * A removed level leaves the settings with its combinations. Their log stays.
   */
  status?: "active" | "paused" | "removed";
};

/** The learner's mean minus the holdout's. Its 95% intervals may be read at any time. */
export type Lift = {
  estimate: number;
  low: number;
  high: number;
  per: "subject" | "decision" | "ranking";
  /**
   * Whether the lift is adjusted for the context. If so, it differs a little from the plain
   * difference of the means.
   */
  adjusted: boolean;
  /** The lift as a share of the holdout's mean. Null while that mean may be 0. */
  relative: Interval | null;
  /** The lift summed over all of the learner's traffic. */
  total: Interval;
  recent: RecentLift | null;
};

/** Something that the log cannot tell. */
export type Limit = {
  code:
    | "no_rounds"
    | "deterministic"
    | "zero_probability"
    | "missing_outcomes"
    | "few_samples"
    | "few_large_outcomes"
    | "not_always_offered"
    | "weights_do_not_add_up"
    | "similar_arms"
    | "little_overlap"
    | "not_in_order"
    | "own_learner"
    | "past_limit";
  message: string;
};

export type LimitUse = {
  value: number;
  quantile: number | null;
  /**
   * The time of the first request under this limit. The figures cover the time since then,
   * and give recent requests more weight.
   */
  since: string | null;
  /** The mean for one request, including its backups. Null if the limit has a `quantile`. */
  mean: number | null;
  /** If the limit has a `quantile`, the share of the requests that were past its `value`. */
  beyond: number | null;
  /**
   * The use of the limit: 1 at the limit, and more past it. Null unless both the limit and
   * the mean are positive.
   */
  used: number | null;
  /** The share of the calls that reported no value, and are counted as their arm's mean. */
  estimated: number;
};

export type MetricArm = {
  name: string;
  /** The arm's decisions that have a value of this metric. */
  learned: number;
  mean: number | null;
  estimate: Interval | null;
  /** The arm's mean minus that of the arm that leads in the objective. */
  gap: Interval | null;
  percentiles: {
    [key: string]: number;
  } | null;
};

export type MetricReport = {
  /** The mean over all decisions that have a value of this metric, including the holdout's. */
  mean: number | null;
  lift: Lift | null;
  arms: MetricArm[];
  better: "higher" | "lower";
  limit: LimitUse | null;
};

/** The results for one metric. The intervals of all the metrics hold together at 95%. */
export type MetricResult = {
  /** The mean over all decisions that have a value of this metric, including the holdout's. */
  mean: number | null;
  lift: Lift | null;
  arms: MetricArm[];
};

export type MetricSettings = {
  better?: "higher" | "lower";
  /** The metric's value for a decision that finishes without a report of it. */
  default?: number | null;
  /** The learner keeps the metric's mean per request on the `better` side of this. */
  limit?: number | null;
  /**
   * With `limit`: this quantile, such as 0.95, is kept within the limit, in place of the
   * mean.
   */
  quantile?: number | null;
  /** `[low, high]`: a value or a sum outside these is refused. A `client` key needs them. */
  bounds?: readonly number[] | null;
};

/** A key that has just been created, with its secret. */
export type NewKey = {
  id: string;
  role: Role;
  /** The experiments that the key is limited to, or null if it may use them all. */
  experiments: string[] | null;
  note: string | null;
  local: boolean;
  created_at: string;
  /** The secret, which is shown only this once. The server stores only its hash. */
  key: string;
};

export type Objective = "reward" | "loss";

export type OfferedArm = {
  name: string;
  /** Any JSON value. It is handed back whenever this arm is chosen. */
  payload?: unknown;
  /** An object of named values, or a list of numbers. */
  features?: object | readonly number[] | null;
  /** The largest probability that this arm may get, unless the offered arms leave no choice. */
  max_share?: number | null;
};

/** The outcomes that settled during one bucket of time. */
export type OutcomeBucket = {
  start: string;
  seconds: number;
  learner: GroupMean | null;
  holdout: GroupMean | null;
};

export type PolicyValue = {
  name: string;
  /** The policy's mean outcome. Null if the log cannot tell. */
  estimate: Interval | null;
  /** The policy's mean minus the mean that was actually earned in the same rounds. */
  difference: Interval | null;
  effective_samples: number;
  rounds: number;
  /** The use of each metric's limit: 1 at the limit, and more past it. */
  limits_used: {
    [key: string]: number | null;
  };
};

/** The settled decisions at one position of the rankings. */
export type Position = {
  /** The position, counted from 1. */
  position: number;
  learned: number;
  /** The unweighted mean of the learner's outcomes at this position. */
  mean: number | null;
  /** The unweighted mean of the holdout's and the shadow's outcomes at this position. */
  baseline_mean: number | null;
  /** What an arm is estimated to earn at this position, relative to the first position. */
  attention: number | null;
};

export type PrivacySettings = {
  /**
   * Each report is ε-differentially private with respect to its outcome, and with `context`
   * with respect to its context and its arm too.
   */
  epsilon: number;
  low: number;
  /** Clients clamp outcomes to [low, high]. */
  high: number;
  /**
   * With `context` it is `subset-selection`, and may be left out.
   */
  mechanism?: "laplace" | "one-bit" | "subset-selection";
  /**
   * Each key of the context, with all the values that it may have. Devices then pick their
   * own arms, and send neither the context, the arm nor the subject.
   */
  context?: {
    [key: string]: readonly (string | number | boolean | null)[];
  } | null;
};

/** The numbers from `low` to `high`, both included. */
export type Range = {
  low: number;
  high: number;
  step: number;
};

/** The lift over the decisions made from `since` on, on the same scale as the overall lift. */
export type RecentLift = {
  estimate: number;
  low: number;
  high: number;
  since: string;
};

export type Report = {
  objective: "reward" | "loss";
  verdict: Verdict;
  /** Null unless the report is for a range of dates. */
  covers: Covers | null;
  /** The sum of `learned`, `pending`, `expired`, `voided` and `forgotten`. */
  decisions: number;
  /** The settled outcomes, including those that were clipped, skipped or imported. */
  learned: number;
  pending: number;
  /**
   * The total reported so far for pending decisions. It is in no mean or verdict until they
   * settle. Null for a range of dates.
   */
  so_far: number | null;
  expired: number;
  voided: number;
  /** Settled decisions that retention deleted before the latest rebuild. */
  forgotten: number;
  imported: number;
  /** Decisions that are waiting to be activated. `decisions` does not include them. */
  deferred: number;
  /** Subjects who were shown an arm other than their own, such as during a pause. */
  switched: number;
  /** Decisions that an SDK made locally but could not upload. No other figure includes them. */
  dropped: number;
  arms: ArmReport[];
  /** The arm that seems best, proven or not. Each `gap` is measured from it. */
  leader: string | null;
  lift: Lift | null;
  /** Whether the experiment is private, so that its figures are estimated from noisy data. */
  noised: boolean;
  warnings: Caution[];
  metrics: {
    [key: string]: MetricReport;
  };
  factors: {
    [key: string]: FactorReport;
  };
  positions: Position[];
  /** Null unless some decisions were made in shadow. */
  shadow: Shadow | null;
  /** Up to 20 top-level context keys, the most important first. Null if none was measured. */
  context: ContextKey[] | null;
  /** With `by`, the results for each common value of that key. */
  segments: Segment[] | null;
  /** Null unless the context is private. */
  cells: Cell[] | null;
};

export type Role = "admin" | "reader" | "editor" | "server" | "client";

export type Segment = {
  /** The key's value. Null if the context lacks the key, and "other" for the pooled values. */
  value: unknown;
  pooled: boolean;
  /** The segment's settled decisions. */
  decisions: number;
  verdict: Verdict;
  leader: string | null;
  lift: Lift | null;
  arms: ArmResult[];
  metrics: {
    [key: string]: MetricResult;
  };
};

export type Settings = {
  /**
   * In place of `arms`: each factor's levels, or a range of numbers. Every combination is an
   * arm, whose payload has its levels.
   */
  factors?: {
    [key: string]: readonly ((string | boolean | number) | Level)[] | Range;
  };
  /** May be left out where every `/act` brings its own. */
  arms?: readonly (string | ArmSettings)[];
  /**
   * `reward` is maximised and `loss` minimised. It names the field that `/feedback` takes.
   */
  objective?: "reward" | "loss";
  learner?: LearnerSettings;
  /** A decision keeps the window, the default and the `combine` that it was made with. */
  feedback?: FeedbackSettings;
  holdout?: HoldoutSettings | null;
  privacy?: PrivacySettings | null;
  /** Makes the choices repeatable. Without one, a secret seed is drawn. */
  seed?: number | null;
  /**
   * The share of decisions that is spread evenly over the candidates. Left out, it is 0, or
   * 0.1 for a deterministic learner whose outcomes wait for the end of their window.
   */
  exploration_floor?: number | null;
  /** While this names an arm, every decision gets that arm. Null resumes the experiment. */
  paused_on?: string | null;
  /**
   * Finished decisions older than this are deleted from the log for good. What they taught
   * is kept. Only an admin may set it.
   */
  retention_seconds?: number | null;
  /**
   * `earn` loses as little as it can. `decide` spreads traffic so as to reach a verdict
   * soon, and then plays the winner.
   */
  goal?: "earn" | "decide";
  /** A difference between arms, in the outcome's unit, that is too small to matter. */
  tolerance?: number | null;
  /**
   * How many decisions you mean to wait for. The verdict comes earlier up to that number,
   * which `longarm plan` suggests.
   */
  planned_decisions?: number | null;
  /**
   * Top-level keys of the context to report by. A change takes effect once the log has been
   * read again.
   */
  segments?: readonly string[];
  /**
   * How long a subject keeps their arm, and their reports count in the results. The learner
   * still learns when the window ends. Left out, it is the window.
   */
  sticky_seconds?: number | null;
  /** Further outcomes to follow, by name. */
  metrics?: {
    [key: string]: MetricSettings;
  };
  /** Everyone gets the request's `baseline`, and the learner only learns. */
  shadow?: boolean;
};

/**
 * A setting that is left out stays as it is. One that never changes may be sent with its
 * present value, so that the answer to a GET or a PATCH can be edited and sent back.
 */
export type SettingsPatch = {
  /** By factor, levels to add, pause, resume or remove. A range adds the levels that it has. */
  factors?: {
    [key: string]: readonly ((string | boolean | number) | Level)[] | Range;
  };
  /** Arms to add or, by name, to change or remove. */
  arms?: readonly (string | ArmSettings)[];
  /** A new learner. It is trained on the log, and takes over when it has caught up. */
  learner?: LearnerSettings | null;
  /** A decision keeps the window, the default and the `combine` that it was made with. */
  feedback?: FeedbackSettings;
  /**
   * The share of decisions that is spread evenly over the candidates. Left out, it is 0, or
   * 0.1 for a deterministic learner whose outcomes wait for the end of their window.
   */
  exploration_floor?: number | null;
  /** While this names an arm, every decision gets that arm. Null resumes the experiment. */
  paused_on?: string | null;
  /**
   * Finished decisions older than this are deleted from the log for good. What they taught
   * is kept. Only an admin may set it.
   */
  retention_seconds?: number | null;
  /**
   * `earn` loses as little as it can. `decide` spreads traffic so as to reach a verdict
   * soon, and then plays the winner.
   */
  goal?: "earn" | "decide";
  /** A difference between arms, in the outcome's unit, that is too small to matter. */
  tolerance?: number | null;
  /**
   * Top-level keys of the context to report by. A change takes effect once the log has been
   * read again.
   */
  segments?: readonly string[];
  /**
   * How long a subject keeps their arm, and their reports count in the results. The learner
   * still learns when the window ends. Left out, it is the window.
   */
  sticky_seconds?: number | null;
  /** Metrics to add, to change or, with null, to remove. A new one counts for new decisions. */
  metrics?: {
    [key: string]: MetricSettings | null;
  };
  /** Everyone gets the request's `baseline`, and the learner only learns. */
  shadow?: boolean;
  /** Go on even if retention has deleted outcomes that would then be forgotten. */
  forget?: boolean;
  /** Turn `shadow` on even though recent requests had no `baseline`. */
  force?: boolean;
  /** As `If-Match`: the patch is refused if the settings have changed since they had this. */
  etag?: string | null;
};

export type Shadow = {
  /** The decisions that were made in shadow mode. */
  decisions: number;
  /** The share of those decisions in which the learner would also have chosen the baseline. */
  agreement: number;
  /** The agreement over about the last 500 of those decisions. */
  recent_agreement: number;
};

/** Outcomes from `low` to `high`. Each class is twice as wide as the one nearer to 0. */
export type SizeClass = {
  low: number;
  high: number;
  count: number;
  clipped: number;
  skipped: number;
};

export type StartedImport = {
  /** The id to send the import's rows to. */
  id: number;
  /** Set if this file was sent before and is still being learned. Then just wait for the job. */
  job: Job | null;
};

export type TrafficBucket = {
  start: string;
  seconds: number;
  /** The decisions of each of the 50 most played arms. */
  decisions: {
    [key: string]: number;
  };
  others: number;
};

export type Verdict = {
  code:
    | "too_early"
    | "beats_holdout"
    | "trails_holdout"
    | "best_arm"
    | "depends_on_context"
    | "no_difference";
  sentence: string;
  /** The arm that is proven best, if nothing has changed since the proof. */
  arm: string | null;
  /**
   * While it is too early, roughly how many more decisions a proof needs at the current
   * shares of traffic.
   */
  decisions_needed: number | null;
  /** A 95% upper bound on how far the leader is behind the best arm, in the outcome's unit. */
  risk: number | null;
  /** The start of the period that the verdict is about. It moves forward after a change. */
  since: string | null;
  /** When the proof of `arm` was complete. */
  until: string | null;
  /** Reasons not to give `arm` to everyone without a closer look. The sentence explains each. */
  caveats: ("worse_in_a_metric" | "may_trail_in_a_segment" | "may_trail_the_learner")[];
};

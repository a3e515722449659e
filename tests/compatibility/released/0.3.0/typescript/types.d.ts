export type ArmReport = {
    name: string;
    status: ("active" | "paused" | "retired") | "removed";
    decisions: number;
    learned: number;
    mean: number | null;
    share: number;
    estimate: Interval | null;
    gap: Interval | null;
    chance_best: number;
    missing: number;
    so_far: number | null;
    clipped: number;
    skipped: number;
    percentiles: {
        [key: string]: number;
    } | null;
};
export type ArmResult = {
    name: string;
    status: ("active" | "paused" | "retired") | "removed";
    decisions: number;
    learned: number;
    mean: number | null;
    share: number;
    estimate: Interval | null;
    gap: Interval | null;
    chance_best: number;
};
export type ArmSettings = {
    name: string;
    payload?: unknown;
    features?: object | readonly number[] | null;
    max_share?: number | null;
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
    limits_used: {
        [key: string]: number | null;
    };
};
export type Caution = {
    code: "no_feedback" | "feedback_stopped" | "feedback_gap" | "one_outcome_only" | "mostly_expired" | "mostly_skipped" | "unreadable_state" | "catching_up" | "arm_silent" | "arm_missing_outcomes" | "arm_overtaken" | "extreme_outcomes" | "too_few_large_outcomes" | "holdout_share" | "frequent_subject" | "context_ignored" | "metric_worse" | "metric_missing" | "limit_not_kept";
    message: string;
    arm: string | null;
    decision_id: string | null;
};
export type Cell = {
    context: object;
    share: number;
    leader: string | null;
    verdict: Verdict;
    arms: ArmResult[];
};
export type Change = {
    id: number;
    at: string;
    summary: string;
    key: string | null;
    key_note: string | null;
    setting: string | null;
    before: unknown;
    after: unknown;
};
export type ChangedExperiment = {
    factors: {
        [key: string]: ((string | boolean | number) | Level)[] | Range;
    };
    arms: ArmSettings[];
    objective: "reward" | "loss";
    learner: LearnerSettings;
    feedback: FeedbackSettings;
    holdout: HoldoutSettings | null;
    privacy: PrivacySettings | null;
    seed: number | null;
    exploration_floor: number | null;
    paused_on: string | null;
    retention_seconds: number | null;
    goal: "earn" | "decide";
    tolerance: number | null;
    planned_decisions: number | null;
    segments: string[];
    sticky_seconds: number | null;
    metrics: {
        [key: string]: MetricSettings;
    };
    shadow: boolean;
    name: string;
    created_at: string;
    etag: string;
    job: Job | null;
};
export type ContextKey = {
    key: string;
    share: number;
    gain: number;
};
export type Covers = {
    since: string;
    until: string;
};
export type Erased = {
    decisions: number;
};
export type Evaluation = {
    rounds: number;
    mean: number | null;
    left_out: {
        [key: string]: number;
    };
    arms: ArmValue[];
    policies: PolicyValue[];
    limits: Limit[];
};
export type Experiment = {
    factors: {
        [key: string]: ((string | boolean | number) | Level)[] | Range;
    };
    arms: ArmSettings[];
    objective: "reward" | "loss";
    learner: LearnerSettings;
    feedback: FeedbackSettings;
    holdout: HoldoutSettings | null;
    privacy: PrivacySettings | null;
    seed: number | null;
    exploration_floor: number | null;
    paused_on: string | null;
    retention_seconds: number | null;
    goal: "earn" | "decide";
    tolerance: number | null;
    planned_decisions: number | null;
    segments: string[];
    sticky_seconds: number | null;
    metrics: {
        [key: string]: MetricSettings;
    };
    shadow: boolean;
    name: string;
    created_at: string;
    etag: string;
};
export type ExportFormat = "jsonl" | "csv" | "dsjson";
export type FactorReport = {
    verdict: Verdict;
    leader: string | null;
    levels: ArmReport[];
};
export type FeedbackSettings = {
    window_seconds?: number;
    lag_seconds?: number;
    default?: number | null;
    combine?: "first" | "sum";
    bounds?: readonly number[] | null;
};
export type Goal = "earn" | "decide";
export type GroupMean = {
    count: number;
    mean: number;
};
export type History = {
    traffic: TrafficBucket[];
    outcomes: OutcomeBucket[];
    distribution: SizeClass[];
};
export type HoldoutSettings = {
    arm?: string | null;
    share: number;
};
export type ImportedRow = {
    row: number;
    arm: string;
    outcome: number | null;
    probability?: number | null;
    context?: object | null;
    arms?: readonly (string | OfferedArm)[] | null;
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
export type Job = {
    id: number;
    summary: string;
    status: "queued" | "running" | "done" | "failed";
    done: number;
    total: number;
    error: string | null;
    created_at: string;
    voided: number | null;
    evaluation: Evaluation | null;
};
export type Key = {
    id: string;
    role: Role;
    experiments: string[] | null;
    note: string | null;
    local: boolean;
    created_at: string;
};
export type Learned = {
    in_order?: boolean;
    outcome?: number | null;
    default?: number | null;
    scale?: number | null;
    pending?: number;
    version?: number | null;
    ranked?: boolean;
    swaps?: readonly number[];
    has_slot?: boolean;
    taught?: boolean;
    delivery?: number;
    serial?: number;
    draw?: number | null;
};
export type LearnerSettings = {
    kind: "auto" | "uniform" | "ftpl" | "hvt-ucb" | "linucb" | "thompson";
    contamination?: number;
    horizon?: number | null;
    moment?: number;
    scale?: number | null;
    tuning?: "practical" | "theory";
    weighting?: "resampled" | "plain";
    exploration?: number;
    max_coefficient_norm?: number | null;
    max_feature_norm?: number;
};
export type Level = {
    name: string | boolean | number;
    status?: "active" | "paused" | "removed";
};
export type Lift = {
    estimate: number;
    low: number;
    high: number;
    per: "subject" | "decision" | "ranking";
    adjusted: boolean;
    relative: Interval | null;
    total: Interval;
    recent: RecentLift | null;
};
export type Limit = {
    code: "no_rounds" | "deterministic" | "zero_probability" | "missing_outcomes" | "few_samples" | "few_large_outcomes" | "not_always_offered" | "weights_do_not_add_up" | "similar_arms" | "little_overlap" | "not_in_order" | "own_learner" | "past_limit";
    message: string;
};
export type LimitUse = {
    value: number;
    quantile: number | null;
    since: string | null;
    mean: number | null;
    beyond: number | null;
    used: number | null;
    estimated: number;
};
export type MetricArm = {
    name: string;
    learned: number;
    mean: number | null;
    estimate: Interval | null;
    gap: Interval | null;
    percentiles: {
        [key: string]: number;
    } | null;
};
export type MetricReport = {
    mean: number | null;
    lift: Lift | null;
    arms: MetricArm[];
    better: "higher" | "lower";
    limit: LimitUse | null;
};
export type MetricResult = {
    mean: number | null;
    lift: Lift | null;
    arms: MetricArm[];
};
export type MetricSettings = {
    better?: "higher" | "lower";
    default?: number | null;
    limit?: number | null;
    quantile?: number | null;
    bounds?: readonly number[] | null;
};
export type NewKey = {
    id: string;
    role: Role;
    experiments: string[] | null;
    note: string | null;
    local: boolean;
    created_at: string;
    key: string;
};
export type Objective = "reward" | "loss";
export type OfferedArm = {
    name: string;
    payload?: unknown;
    features?: object | readonly number[] | null;
    max_share?: number | null;
};
export type OutcomeBucket = {
    start: string;
    seconds: number;
    learner: GroupMean | null;
    holdout: GroupMean | null;
};
export type PolicyValue = {
    name: string;
    estimate: Interval | null;
    difference: Interval | null;
    effective_samples: number;
    rounds: number;
    limits_used: {
        [key: string]: number | null;
    };
};
export type Position = {
    position: number;
    learned: number;
    mean: number | null;
    baseline_mean: number | null;
    attention: number | null;
};
export type PrivacySettings = {
    epsilon: number;
    low: number;
    high: number;
    mechanism?: "laplace" | "one-bit" | "subset-selection";
    context?: {
        [key: string]: readonly (string | number | boolean | null)[];
    } | null;
};
export type Range = {
    low: number;
    high: number;
    step: number;
};
export type RecentLift = {
    estimate: number;
    low: number;
    high: number;
    since: string;
};
export type Report = {
    objective: "reward" | "loss";
    verdict: Verdict;
    covers: Covers | null;
    decisions: number;
    learned: number;
    pending: number;
    so_far: number | null;
    expired: number;
    voided: number;
    forgotten: number;
    imported: number;
    deferred: number;
    switched: number;
    dropped: number;
    arms: ArmReport[];
    leader: string | null;
    lift: Lift | null;
    noised: boolean;
    warnings: Caution[];
    metrics: {
        [key: string]: MetricReport;
    };
    factors: {
        [key: string]: FactorReport;
    };
    positions: Position[];
    shadow: Shadow | null;
    context: ContextKey[] | null;
    segments: Segment[] | null;
    cells: Cell[] | null;
};
export type Role = "admin" | "reader" | "editor" | "server" | "client";
export type Segment = {
    value: unknown;
    pooled: boolean;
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
    factors?: {
        [key: string]: readonly ((string | boolean | number) | Level)[] | Range;
    };
    arms?: readonly (string | ArmSettings)[];
    objective?: "reward" | "loss";
    learner?: LearnerSettings;
    feedback?: FeedbackSettings;
    holdout?: HoldoutSettings | null;
    privacy?: PrivacySettings | null;
    seed?: number | null;
    exploration_floor?: number | null;
    paused_on?: string | null;
    retention_seconds?: number | null;
    goal?: "earn" | "decide";
    tolerance?: number | null;
    planned_decisions?: number | null;
    segments?: readonly string[];
    sticky_seconds?: number | null;
    metrics?: {
        [key: string]: MetricSettings;
    };
    shadow?: boolean;
};
export type SettingsPatch = {
    factors?: {
        [key: string]: readonly ((string | boolean | number) | Level)[] | Range;
    };
    arms?: readonly (string | ArmSettings)[];
    learner?: LearnerSettings | null;
    feedback?: FeedbackSettings;
    exploration_floor?: number | null;
    paused_on?: string | null;
    retention_seconds?: number | null;
    goal?: "earn" | "decide";
    tolerance?: number | null;
    segments?: readonly string[];
    sticky_seconds?: number | null;
    metrics?: {
        [key: string]: MetricSettings | null;
    };
    shadow?: boolean;
    forget?: boolean;
    force?: boolean;
    etag?: string | null;
};
export type Shadow = {
    decisions: number;
    agreement: number;
    recent_agreement: number;
};
export type SizeClass = {
    low: number;
    high: number;
    count: number;
    clipped: number;
    skipped: number;
};
export type StartedImport = {
    id: number;
    job: Job | null;
};
export type TrafficBucket = {
    start: string;
    seconds: number;
    decisions: {
        [key: string]: number;
    };
    others: number;
};
export type Verdict = {
    code: "too_early" | "beats_holdout" | "trails_holdout" | "best_arm" | "depends_on_context" | "no_difference";
    sentence: string;
    arm: string | null;
    decisions_needed: number | null;
    risk: number | null;
    since: string | null;
    until: string | null;
    caveats: ("worse_in_a_metric" | "may_trail_in_a_segment" | "may_trail_the_learner")[];
};

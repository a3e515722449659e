/** An experiment's results, now and over time. */

import type { ArmStatus, Objective } from "./settings.js";

export interface Interval {
  estimate: number;
  low: number;
  high: number;
}

export interface RecentLift extends Interval {
  since: string;
}

export interface Lift extends Interval {
  per: "subject" | "decision" | "ranking";
  adjusted: boolean;
  relative: Interval | null;
  total: Interval;
  recent: RecentLift | null;
}

export interface Verdict {
  code: string;
  sentence: string;
  arm: string | null;
  decisions_needed: number | null;
  risk: number | null;
  since: string | null;
  until: string | null;
}

export interface Caution {
  code: string;
  message: string;
  arm: string | null;
  decision_id: string | null;
}

export type Percentiles = Record<"50" | "95" | "99", number>;

interface Estimated {
  name: string;
  learned: number;
  mean: number | null;
  estimate: Interval | null;
  gap: Interval | null;
}

export interface MetricArm extends Estimated {
  percentiles: Percentiles | null;
}

export interface ArmResult extends Estimated {
  status: ArmStatus;
  decisions: number;
  share: number;
  chance_best: number;
}

export interface ArmReport extends ArmResult {
  missing: number;
  so_far: number | null;
  clipped: number;
  skipped: number;
  percentiles: Percentiles | null;
}

export interface MetricResult {
  mean: number | null;
  lift: Lift | null;
  arms: MetricArm[];
}

export interface LimitUse {
  value: number;
  quantile: number | null;
  since: string | null;
  mean: number | null;
  beyond: number | null;
  used: number | null;
  estimated: number;
}

export interface MetricReport extends MetricResult {
  better: "higher" | "lower";
  limit: LimitUse | null;
}

export interface Segment {
  value: unknown;
  pooled: boolean;
  decisions: number;
  verdict: Verdict;
  leader: string | null;
  lift: Lift | null;
  arms: ArmResult[];
  metrics: Record<string, MetricResult>;
}

export interface FactorReport {
  verdict: Verdict;
  leader: string | null;
  levels: ArmReport[];
}

export interface Covers {
  since: string;
  until: string;
}

export interface ContextKey {
  key: string;
  share: number;
  gain: number;
}

export interface Position {
  position: number;
  learned: number;
  mean: number | null;
  baseline_mean: number | null;
  attention: number | null;
}

export interface Shadow {
  decisions: number;
  agreement: number;
  recent_agreement: number;
}

export interface Report {
  objective: Objective;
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
  metrics: Record<string, MetricReport>;
  factors: Record<string, FactorReport>;
  positions: Position[];
  shadow: Shadow | null;
  context: ContextKey[] | null;
  segments: Segment[] | null;
}

export interface TrafficBucket {
  start: string;
  seconds: number;
  decisions: Record<string, number>;
  others: number;
}

export interface GroupMean {
  count: number;
  mean: number;
}

export interface OutcomeBucket {
  start: string;
  seconds: number;
  learner: GroupMean | null;
  holdout: GroupMean | null;
}

export interface SizeClass {
  low: number;
  high: number;
  count: number;
  clipped: number;
  skipped: number;
}

export interface History {
  traffic: TrafficBucket[];
  outcomes: OutcomeBucket[];
  distribution: SizeClass[];
}

/** An experiment's settings: as they are given, and whole, as they are shown. */

import type { Job } from "./administration.js";

export type Objective = "reward" | "loss";
export type Goal = "earn" | "decide";
export type ArmStatus = "active" | "paused" | "retired" | "removed";

export interface ArmSettings {
  name: string;
  payload?: unknown;
  features?: object | readonly number[] | null;
  max_share?: number | null;
  status?: ArmStatus;
}

export interface Level {
  name: string | number | boolean;
  status?: "active" | "paused" | "removed";
}

export interface Range {
  low: number;
  high: number;
  step: number;
}

export type Factor = readonly (string | number | boolean | Level)[] | Range;

/** Each kind takes some of these. */
export interface LearnerSettings {
  kind: "auto" | "uniform" | "ftpl" | "hvt-ucb" | "linucb" | "thompson";
  contamination?: number;
  exploration?: number;
  horizon?: number | null;
  max_coefficient_norm?: number | null;
  max_feature_norm?: number;
  moment?: number;
  scale?: number | null;
  tuning?: "practical" | "theory";
  weighting?: "resampled" | "plain";
}

export interface FeedbackSettings {
  window_seconds?: number;
  lag_seconds?: number;
  default?: number | null;
  combine?: "first" | "sum";
  bounds?: readonly number[] | null;
}

export interface MetricSettings {
  better?: "higher" | "lower";
  default?: number | null;
  limit?: number | null;
  quantile?: number | null;
  bounds?: readonly number[] | null;
}

export interface HoldoutSettings {
  share: number;
  arm?: string | null;
}

export interface PrivacySettings {
  epsilon: number;
  low: number;
  high: number;
  mechanism?: "laplace" | "one-bit";
}

interface Changeable {
  arms?: readonly (string | ArmSettings)[];
  factors?: Record<string, Factor>;
  learner?: LearnerSettings;
  feedback?: FeedbackSettings;
  exploration_floor?: number | null;
  paused_on?: string | null;
  retention_seconds?: number | null;
  goal?: Goal;
  tolerance?: number | null;
  segments?: readonly string[];
  sticky_seconds?: number | null;
  shadow?: boolean;
}

export interface Settings extends Changeable {
  objective?: Objective;
  holdout?: HoldoutSettings | null;
  privacy?: PrivacySettings | null;
  planned_decisions?: number | null;
  seed?: number | null;
  metrics?: Record<string, MetricSettings>;
}

export interface SettingsPatch extends Changeable {
  /** Null removes one. */
  metrics?: Record<string, MetricSettings | null>;
  /** The patch is refused if the settings have changed since they had this. */
  etag?: string;
  /** Lets a new learner forget the outcomes that retention has deleted. */
  forget?: boolean;
}

export interface Experiment {
  name: string;
  created_at: string;
  etag: string;
  arms: ArmSettings[];
  factors: Record<string, Factor>;
  objective: Objective;
  learner: LearnerSettings;
  feedback: FeedbackSettings;
  holdout: HoldoutSettings | null;
  privacy: PrivacySettings | null;
  seed: number | null;
  exploration_floor: number | null;
  paused_on: string | null;
  retention_seconds: number | null;
  goal: Goal;
  tolerance: number | null;
  planned_decisions: number | null;
  segments: string[];
  sticky_seconds: number | null;
  shadow: boolean;
  metrics: Record<string, MetricSettings>;
}

export interface ChangedExperiment extends Experiment {
  job: Job | null;
}

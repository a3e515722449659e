/** Jobs, imports, the record of changes, and keys. */

import type { Arm } from "../decision.js";
import type { Interval } from "./reports.js";

export type ExportFormat = "jsonl" | "csv" | "dsjson";
export type Role = "admin" | "reader" | "editor" | "server" | "client";

export interface Job {
  id: number;
  summary: string;
  status: "queued" | "running" | "done" | "failed";
  done: number;
  total: number;
  error: string | null;
  created_at: string;
  voided: number | null;
  evaluation: Evaluation | null;
}

export interface ArmValue {
  name: string;
  offered: number;
  played: number;
  effective_samples: number;
  self_normalised: Interval | null;
  plain: Interval | null;
  limits_used: Record<string, number | null>;
}

export interface PolicyValue {
  name: string;
  estimate: Interval | null;
  difference: Interval | null;
  effective_samples: number;
  rounds: number;
  limits_used: Record<string, number | null>;
}

export interface Limit {
  code: string;
  message: string;
}

export interface Evaluation {
  rounds: number;
  mean: number | null;
  left_out: Record<string, number>;
  arms: ArmValue[];
  policies: PolicyValue[];
  limits: Limit[];
}

export interface StartedImport {
  id: number;
  /** Set where this file was sent before and is still being learned: only wait for the job. */
  job: Job | null;
}

export interface ImportedRow {
  row: number;
  arm: string;
  outcome: number | null;
  probability?: number | null;
  context?: object | null;
  arms?: readonly (string | Arm)[] | null;
  probabilities?: readonly number[] | null;
  metrics?: Record<string, number> | null;
  position?: number | null;
  holdout?: boolean;
  shadow?: boolean;
  backup?: boolean;
  defaulted?: boolean;
  learned?: object | null;
}

export interface Erased {
  decisions: number;
}

export interface Change {
  id: number;
  at: string;
  summary: string;
  key: string | null;
  key_note: string | null;
  setting: string | null;
  before: unknown;
  after: unknown;
}

export interface Key {
  id: string;
  role: Role;
  experiments: string[] | null;
  note: string | null;
  local: boolean;
  created_at: string;
}

export interface NewKey extends Key {
  key: string;
}

import { unreadable } from "./errors.js";
import type { Id, Json } from "./values.js";

export interface Privacy {
  epsilon: number;
  low: number;
  high: number;
  mechanism: "laplace" | "one-bit" | "subset-selection";
  /** Each key of a private context, with all the values that it may have. */
  context?: Readonly<Record<string, readonly (string | number | boolean | null)[]>>;
}

export type Arm =
  string | { name: string; payload?: unknown; features?: object; max_share?: number };

interface SingleDecision {
  readonly arm: string;
  readonly isFallback: boolean;
  readonly decisionId?: string;
  readonly payload?: unknown;
  readonly probability?: number;
  readonly expiresAt?: Date;
  readonly holdout?: boolean;
  readonly objective?: "reward" | "loss" | null;
  readonly privacy?: Privacy | null;
}

/** The arm to play. A fallback decision has only its `arm`, `ranking` and `backups`. */
export interface Decision extends SingleDecision {
  /** Every candidate's probability, if `act` was called with `distribution`. */
  readonly distribution?: Readonly<Record<string, number>>;
  /** With `count`, a decision for each position. The first has this decision's arm. */
  readonly ranking?: readonly SingleDecision[];
  /** With `backups`, the decisions to try if this arm fails, the best first. */
  readonly backups?: readonly SingleDecision[];
}

export type ServedDecision = Decision & Required<SingleDecision>;

export interface DecisionOptions {
  context?: object;
  arms?: readonly Arm[];
  subject?: Id;
  /** The arm to play if the service is unavailable. */
  fallback?: string;
}

export interface ActOptions extends Omit<DecisionOptions, "fallback"> {
  /** The id that the subject had before a login. */
  previousSubject?: Id;
  requestId?: Id;
  deferred?: boolean;
  distribution?: boolean;
  /** Return a `ranking` of this many arms. */
  count?: number;
  /** Also return this many arms to try if the first fails. */
  backups?: number;
  /** The arm that the application would have chosen itself. */
  baseline?: string | readonly string[];
  /** The arm to play if the service is unavailable. It defaults to `baseline`. */
  fallback?: string | readonly string[];
}

export function decisionFrom(answer: unknown): ServedDecision {
  const { ranking, backups, distribution, ...fields } = (answer ?? {}) as Json;
  const { arm, decision_id: decisionId } = fields;
  const expiresAt = new Date(String(fields.expires_at));
  if (typeof arm !== "string" || typeof decisionId !== "string" || isNaN(expiresAt.getTime())) {
    throw unreadable();
  }
  const each = (list: unknown) =>
    (list as Json[]).map((own) => decisionFrom({ ...fields, ...own }));
  return {
    arm,
    isFallback: false,
    decisionId,
    payload: fields.payload,
    probability: fields.probability as number,
    expiresAt,
    holdout: fields.holdout === true,
    objective: (fields.objective ?? null) as "reward" | "loss" | null,
    privacy: (fields.privacy ?? null) as Privacy | null,
    ...(!!distribution && { distribution: distribution as Record<string, number> }),
    ...(!!ranking && { ranking: each(ranking) }),
    ...(!!backups && { backups: each(backups) }),
  };
}

export function fallBack(options: ActOptions, error: Error): Decision {
  const { baseline = [], fallback = baseline, count, backups } = options;
  const each = [fallback].flat().map((arm) => ({ arm, isFallback: true }));
  if (!each[0]) throw error;
  console.warn(`Longarm: playing the fallback arm: ${error.message}`);
  return {
    ...each[0],
    ...(!!count && { ranking: each.slice(0, count) }),
    ...(!!backups && { backups: each.slice(count ?? 1).slice(0, backups) }),
  };
}

export function statusFrom(answer: unknown): "accepted" | "duplicate" {
  const status = (answer as { status?: unknown } | undefined)?.status;
  if (typeof status !== "string") throw unreadable();
  return status as "accepted" | "duplicate";
}

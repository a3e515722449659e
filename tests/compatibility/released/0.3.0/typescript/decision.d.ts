import type { Id } from "./values.js";
export interface Privacy {
    epsilon: number;
    low: number;
    high: number;
    mechanism: "laplace" | "one-bit" | "subset-selection";
    context?: Readonly<Record<string, readonly (string | number | boolean | null)[]>>;
}
export type Arm = string | {
    name: string;
    payload?: unknown;
    features?: object;
    max_share?: number;
};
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
export interface Decision extends SingleDecision {
    readonly distribution?: Readonly<Record<string, number>>;
    readonly ranking?: readonly SingleDecision[];
    readonly backups?: readonly SingleDecision[];
}
export type ServedDecision = Decision & Required<SingleDecision>;
export interface DecisionOptions {
    context?: object;
    arms?: readonly Arm[];
    subject?: Id;
    fallback?: string;
}
export interface ActOptions extends Omit<DecisionOptions, "fallback"> {
    previousSubject?: Id;
    requestId?: Id;
    deferred?: boolean;
    distribution?: boolean;
    count?: number;
    backups?: number;
    baseline?: string | readonly string[];
    fallback?: string | readonly string[];
}
export declare function decisionFrom(answer: unknown): ServedDecision;
export declare function fallBack(options: ActOptions, error: Error): Decision;
export declare function statusFrom(answer: unknown): "accepted" | "duplicate";
export {};

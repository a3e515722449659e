export interface Privacy {
    epsilon: number;
    low: number;
    high: number;
    mechanism: "laplace" | "one-bit";
}
export type Arm = string | {
    name: string;
    payload?: unknown;
    features?: object;
};
export interface Decision {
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
export interface DecisionOptions {
    context?: object;
    arms?: readonly Arm[];
    subject?: string;
    fallback?: string;
}
export declare function decisionFrom(answer: unknown): Required<Decision>;
export declare function fallBack(arm: string | undefined, error: Error): Decision;
export declare function statusFrom(answer: unknown): "accepted" | "duplicate";

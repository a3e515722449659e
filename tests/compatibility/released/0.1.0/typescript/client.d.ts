import { type ClientOptions } from "./connection.js";
import type { Decision, DecisionOptions } from "./decision.js";
import { LongarmError } from "./errors.js";
export type Json = Record<string, unknown>;
export interface ActOptions extends DecisionOptions {
    requestId?: string;
    deferred?: boolean;
}
export type Feedback = ({
    reward: number;
} | {
    loss: number;
}) & {
    scale?: number;
    feedbackId?: string;
};
type Target = Decision | string | {
    experiment: string;
    requestId?: string;
    subject?: string;
};
type Status = "accepted" | "duplicate" | "ignored";
export declare class Client {
    constructor(url: string, options?: ClientOptions);
    act(experiment: string, options?: ActOptions): Promise<Decision>;
    activate(decision: Decision | string): Promise<void>;
    feedback(decision: Target, outcome: Feedback): Promise<Status>;
    actBatch(requests: readonly (ActOptions & {
        experiment: string;
    })[]): Promise<(LongarmError | Decision)[]>;
    feedbackBatch(requests: readonly (Feedback & {
        decision: Target;
    })[]): Promise<(LongarmError | Status)[]>;
    createExperiment(name: string, settings: Json): Promise<Json>;
    report(name: string): Promise<Json>;
    request(method: string, path: string, json?: unknown): Promise<unknown>;
}
export {};

import { type ClientOptions } from "./connection.js";
import type { ActOptions, Decision } from "./decision.js";
import { LongarmError } from "./errors.js";
import type { Experiment, Report, Settings } from "./types.js";
import { type Id, type Json } from "./values.js";
type Metrics = Readonly<Record<string, number>>;
export type Feedback = ({
    reward: number;
} | {
    loss: number;
} | {
    metrics: Metrics;
}) & {
    metrics?: Metrics;
    scale?: number;
    sampleRate?: number;
    feedbackId?: Id;
    adjusts?: Id;
    at?: Date | string;
};
export type Target = Decision | string | {
    experiment: string;
    requestId?: Id;
    subject?: Id;
};
export type Status = "accepted" | "duplicate" | "held" | "ignored";
export type TrackStatus = "accepted" | "duplicate" | "held" | "not_exposed" | "window_closed";
export declare class Client {
    constructor(url: string, options?: ClientOptions);
    act(experiment: string, options?: ActOptions): Promise<Decision>;
    activate(decision: Decision | string): Promise<void>;
    feedback(decision: Target, outcome: Feedback): Promise<Status>;
    track(subject: Id | undefined, experiments: readonly string[], event: Feedback): Promise<Record<string, TrackStatus>>;
    actBatch(requests: readonly (ActOptions & {
        experiment: string;
    })[]): Promise<(Decision | LongarmError)[]>;
    feedbackBatch(requests: readonly (Feedback & {
        decision: Target;
    })[]): Promise<(Status | LongarmError)[]>;
    createExperiment(name: string, settings: Settings & Json): Promise<Experiment & Json>;
    report(name: string, options?: {
        by?: string;
        since?: Date | string;
        until?: Date | string;
    }): Promise<Report & Json>;
    request(method: string, path: string, json?: unknown): Promise<unknown>;
}
export declare function feedbackBody(request: Feedback & {
    decision: Target;
}): Json | undefined;
export declare function queryOf(options: object): string;
export declare function experimentPath(name: string): string;
export {};

import type { Decision } from "../decision.js";
import { type Id } from "../values.js";
import type { Outbox } from "./outbox.js";
import type { Policy } from "./policy.js";
export declare const DROPPED = "_";
export interface LocalActOptions {
    context?: object;
    arms?: readonly string[];
    subject?: Id;
    distribution?: boolean;
    fallback?: string;
}
export declare class Decider {
    ofSubject: Map<string, Decision>;
    constructor(outbox: Outbox);
    act(experiment: string, policy: Policy, options: LocalActOptions, now: number): Decision;
    servedLast(experiment: string, policy: Policy, subject: string, now: number): Decision | undefined;
}

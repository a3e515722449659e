import { type ClientOptions } from "./connection.js";
import type { Decision, DecisionOptions, Privacy } from "./decision.js";
import { type KeyValueStorage } from "./storage.js";
import { type Id } from "./values.js";
export interface PrivateOptions extends ClientOptions, Omit<Privacy, "mechanism"> {
    mechanism?: Privacy["mechanism"];
    refreshMs?: number;
    budget?: number;
    storage?: KeyValueStorage;
}
export interface PrivateActOptions extends DecisionOptions {
    reportAfterMs?: number;
    default?: number;
}
export declare class PrivateClient {
    constructor(url: string, options: PrivateOptions);
    act(experiment: string, options?: PrivateActOptions): Promise<Decision>;
    recall(experiment: string, subject: Id): Decision | undefined;
    feedback(decision: Decision, outcome: {
        reward: number;
    } | {
        loss: number;
    }): Promise<"accepted" | "duplicate" | "scheduled" | "ignored">;
    close(): void;
}

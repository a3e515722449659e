import { type Feedback } from "../client.js";
import { type ClientOptions } from "../connection.js";
import { type Decision } from "../decision.js";
import type { KeyValueStorage } from "../storage.js";
import { type Id } from "../values.js";
import { type LocalActOptions } from "./deciding.js";
export interface LocalOptions extends ClientOptions {
    experiments: readonly string[];
    refreshMs?: number;
    bufferBytes?: number;
    storage?: KeyValueStorage | null;
}
export declare class LocalClient {
    constructor(url: string, options: LocalOptions);
    ready(): Promise<boolean>;
    act(experiment: string, options?: LocalActOptions): Decision;
    feedback(decision: Decision | string | {
        experiment: string;
        subject: Id;
    }, outcome: Feedback): "queued" | "ignored";
    flush(): Promise<void>;
    close(): Promise<void>;
}

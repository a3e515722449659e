import type { Connection } from "../connection.js";
import { LongarmError } from "../errors.js";
import { type Batch, type Outbox } from "./outbox.js";
import { Policy } from "./policy.js";
export declare class Link {
    readonly policies: Map<string, LongarmError | Policy>;
    constructor(connection: Connection, outbox: Outbox);
    refresh(): Promise<void>;
    upload(): Promise<void>;
    send(batch: Batch): Promise<void>;
    takeRefusal(): LongarmError | undefined;
}

import type { Connection } from "../connection.js";
import { LongarmError } from "../errors.js";
import { type UploadBatch, type Outbox } from "./outbox.js";
import { Policy } from "./policy.js";
export declare class ServerLink {
    readonly policies: Map<string, LongarmError | Policy>;
    constructor(connection: Connection, outbox: Outbox);
    refresh(): Promise<void>;
    upload(): Promise<void>;
    send(batch: UploadBatch): Promise<void>;
    takeRefusal(): LongarmError | undefined;
}

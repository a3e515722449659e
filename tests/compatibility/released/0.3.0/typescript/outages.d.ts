import type { Post } from "./batch.js";
import type { Connection } from "./connection.js";
interface UnansweredAct {
    experiment: string;
    request_id: string;
}
export declare class Outages {
    readonly unseen: Map<string, [UnansweredAct, number]>;
    constructor(connection: Connection);
    act(body: UnansweredAct, post: Post, hasFallback: boolean, resent: boolean): Promise<unknown>;
    withdraw(): Promise<void>;
}
export {};

import type { Post } from "./batch.js";
import type { Connection } from "./connection.js";
interface Request {
    experiment: string;
    request_id: string;
}
export declare class Outages {
    readonly unseen: Map<string, [Request, number]>;
    constructor(connection: Connection);
    act(body: Request, post: Post, hasFallback: boolean, resent: boolean): Promise<unknown>;
    withdraw(): Promise<void>;
}
export {};

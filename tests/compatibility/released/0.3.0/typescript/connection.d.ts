export interface ClientOptions {
    key?: string;
    timeoutMs?: number;
    retries?: number;
}
type Reading = "json" | "whole" | "stream";
interface CallOptions {
    repeatable?: boolean;
    as?: Reading;
    encoded?: boolean;
    etag?: string;
}
export declare class Connection {
    readonly url: string;
    constructor(url: string, options: ClientOptions, addHeaders?: (headers: Headers) => void);
    call(method: string, path: string, json?: unknown, { repeatable, as, encoded, etag }?: CallOptions): Promise<unknown>;
}
export {};

export interface ClientOptions {
    key?: string;
    timeoutMs?: number;
    retries?: number;
}
export declare class Connection {
    readonly url: string;
    constructor(url: string, options: ClientOptions);
    call(method: string, path: string, json?: unknown, { repeatable, stream, encoded, etag }?: {
        repeatable?: boolean | undefined;
        stream?: boolean | undefined;
        encoded?: boolean | undefined;
        etag?: string | undefined;
    }): Promise<unknown>;
}

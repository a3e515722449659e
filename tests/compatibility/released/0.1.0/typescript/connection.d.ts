export interface ClientOptions {
    key?: string;
    timeoutMs?: number;
    retries?: number;
}
export declare class Connection {
    readonly url: string;
    constructor(url: string, options: ClientOptions);
    call(method: string, path: string, json?: unknown, repeatable?: boolean): Promise<unknown>;
}
export declare function encode(json: unknown): string;

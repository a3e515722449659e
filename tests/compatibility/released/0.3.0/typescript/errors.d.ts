export declare class LongarmError extends Error {
    readonly code: string;
    readonly status?: number | undefined;
    readonly retryAfterMs: number;
    name: string;
    constructor(message: string, code: string, status?: number | undefined, retryAfterMs?: number);
}
export declare class UnavailableError extends LongarmError {
    name: string;
}
export declare class PrivacyError extends LongarmError {
    name: string;
}
export declare function refusal(problem: unknown, retryAfterMs?: number): LongarmError;
export declare function unreadable(retryAfterMs?: number): UnavailableError;

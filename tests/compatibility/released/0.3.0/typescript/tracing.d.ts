import type { Decision } from "./decision.js";
interface Span {
    addEvent(name: string, attributes: object): unknown;
    spanContext(): {
        traceId: string;
        spanId: string;
        traceFlags: number;
        traceState?: {
            serialize(): string;
        };
    };
}
export declare function currentSpan(): Span | undefined;
export declare function record(span: Span | undefined, experiment: string, decision: Decision, failure?: string): Decision;
export declare function passTrace(headers: Headers): void;
export {};

export type Json = Record<string, unknown>;
export type Id = string | number | bigint;
export declare const LARGEST_NUMBER = 1000000000000000;
export declare function asText(id: Id | undefined): string | undefined;
export declare function asContext(context: object | undefined): object | undefined;
export declare function encode(json: unknown): string;

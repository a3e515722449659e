import { LongarmError } from "./errors.js";
export type Post = (body: object) => Promise<unknown>;
export declare function batched<Request, Result>(postBatch: Post, requests: readonly Request[], operation: (request: Request, post: Post) => Promise<Result>): Promise<(Result | LongarmError)[]>;

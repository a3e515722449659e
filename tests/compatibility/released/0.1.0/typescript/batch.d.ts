import { type Connection } from "./connection.js";
import { LongarmError } from "./errors.js";
export type Post = (body: object) => Promise<unknown>;
export declare function batched<Request, Result>(connection: Connection, path: string, requests: readonly Request[], operation: (request: Request, post: Post) => Promise<Result>): Promise<(Result | LongarmError)[]>;

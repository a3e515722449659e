import { LongarmError, refusal, unreadable } from "./errors.js";
import { encode } from "./values.js";

const MOST_ITEMS = 1000;
const MOST_BYTES = 1_000_000; // leaves room under the server's 1 MiB for the commas and brackets

export type Post = (body: object) => Promise<unknown>;

interface Item {
  body: object;
  bytes: number;
  resolve: (answer: unknown) => void;
  reject: (error: unknown) => void;
}

/**
 * Runs an operation on each request, and sends all their bodies in batches. The operation must call
 * `post` before its first `await`. Returns each request's result, or the error that it would have
 * thrown as a single call.
 */
export async function batched<Request, Result>(
  postBatch: Post,
  requests: readonly Request[],
  operation: (request: Request, post: Post) => Promise<Result>,
): Promise<(Result | LongarmError)[]> {
  const items: Item[] = [];
  const post: Post = (body) =>
    new Promise((resolve, reject) => {
      items.push({ body, bytes: new TextEncoder().encode(encode(body)).length, resolve, reject });
    });
  const results = Promise.allSettled(requests.map((request) => operation(request, post)));
  while (items.length > 0) {
    let bytes = 0;
    const end = items.findIndex(
      (item, i) => (bytes += item.bytes) > MOST_BYTES || i === MOST_ITEMS,
    );
    await send(postBatch, items.splice(0, end < 0 ? items.length : Math.max(end, 1)));
  }
  return (await results).map((result) => {
    if (result.status === "fulfilled") return result.value;
    if (result.reason instanceof LongarmError) return result.reason;
    throw result.reason;
  });
}

async function send(postBatch: Post, items: Item[]): Promise<void> {
  try {
    const answer = await postBatch({ requests: items.map((item) => item.body) });
    const results = (answer as { results?: ({ error?: unknown } | null)[] } | undefined)?.results;
    if (results?.length !== items.length) throw unreadable();
    items.forEach((item, index) => {
      const result = results[index];
      if (result?.error) item.reject(refusal(result.error));
      else item.resolve(result);
    });
  } catch (error) {
    for (const item of items) item.reject(error);
  }
}

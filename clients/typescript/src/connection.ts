import { refusal, UnavailableError, unreadable } from "./errors.js";
import { uniform } from "./random.js";
import { encode } from "./values.js";

const FIRST_PAUSE_MS = 100;
// A browser allows a page 64 KiB of keepalive requests. A request beyond that fails at once.
const LONGEST_KEPT_ALIVE = 60_000;

export interface ClientOptions {
  key?: string;
  /** The deadline for a call, including its retries and their pauses. The default is 5000. */
  timeoutMs?: number;
  /** How many more attempts to make after an outage. The default is 2. */
  retries?: number;
}

/**
 * What a call returns: the parsed JSON, the fully received `Response`, or a `Response` whose body
 * is streamed without a deadline.
 */
type Reading = "json" | "whole" | "stream";

interface CallOptions {
  repeatable?: boolean;
  as?: Reading;
  /** The body is JSON text already. */
  encoded?: boolean;
  etag?: string;
}

export class Connection {
  readonly url: string;
  readonly #options: ClientOptions;
  readonly #headers: Headers;
  readonly #addHeaders?: (headers: Headers) => void;

  constructor(url: string, options: ClientOptions, addHeaders?: (headers: Headers) => void) {
    if (!/^https?:\/\/./.test(url))
      throw new TypeError("the URL must begin with http:// or https://");
    if (typeof crypto === "undefined") throw new TypeError("the global `crypto` is missing");
    this.#headers = new Headers(options.key ? { Authorization: `Bearer ${options.key}` } : {});
    this.url = url.replace(/\/+$/, "");
    this.#options = { ...options };
    this.#addHeaders = addHeaders;
  }

  /** The body's bytes are fixed before the first attempt, so every attempt sends the same ones. */
  async call(
    method: string,
    path: string,
    json?: unknown,
    { repeatable = true, as = "json", encoded = false, etag = "" }: CallOptions = {},
  ): Promise<unknown> {
    const { timeoutMs = 5000, retries = 2 } = this.#options;
    const headers = new Headers(this.#headers);
    const body = json === undefined ? null : encoded ? (json as string) : encode(json);
    this.#addHeaders?.(headers);
    if (etag) headers.set("If-None-Match", etag);
    if (body) headers.set("Content-Type", "application/json");
    const deadline = performance.now() + timeoutMs;
    const outlivesPage =
      /^\/(feedback|activate|upload|private-report)/.test(path) &&
      !!body &&
      body.length < LONGEST_KEPT_ALIVE;
    for (let failures = 0; ; failures++) {
      // A retry does not use keepalive, in case the page has used up its allowance.
      const request = { method, headers, body, keepalive: outlivesPage && !failures };
      try {
        return await this.#attempt(path, request, deadline, as);
      } catch (error) {
        if (!(error instanceof UnavailableError && repeatable && failures < retries)) throw error;
        const pause = (FIRST_PAUSE_MS * 2 ** failures * (1 + uniform())) / 2 + error.retryAfterMs;
        if (performance.now() + pause >= deadline) throw error;
        await new Promise((resolve) => setTimeout(resolve, pause));
      }
    }
  }

  async #attempt(
    path: string,
    request: RequestInit,
    deadline: number,
    as: Reading,
  ): Promise<unknown> {
    let response: Response, text: string, answer: unknown;
    // Not AbortSignal.timeout, which older browsers and React Native lack.
    const timeout = new AbortController();
    const timer = setTimeout(() => {
      timeout.abort();
    }, deadline - performance.now());
    try {
      const url = `${this.url}/${path.replace(/^\//, "")}`;
      // Cookies and the referrer are left out, since they may reveal what the visitor did.
      response = await fetch(url, {
        ...request,
        signal: timeout.signal,
        credentials: "omit",
        referrerPolicy: "no-referrer",
      });
      if (as !== "json" && response.status < 400) {
        if (as === "whole") await response.clone().text();
        return response;
      }
      text = await response.text();
    } catch {
      throw timeout.signal.aborted
        ? new UnavailableError(`${this.url} did not answer in time`, "timeout")
        : new UnavailableError(
            `cannot reach ${this.url}, or it refuses this origin`,
            "unreachable",
          );
    } finally {
      clearTimeout(timer);
    }
    if (response.status === 204) return undefined;
    const wait = retryAfterMs(response.headers.get("Retry-After") ?? "");
    try {
      answer = JSON.parse(text);
    } catch {
      throw unreadable(wait);
    }
    if (!response.ok) throw refusal(answer, wait);
    return answer;
  }
}

function retryAfterMs(header: string): number {
  const wait = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return wait > 0 ? wait : 0;
}

/** The link to the server, which fetches policies and uploads batches. */

import { experimentPath } from "../client.js";
import type { Connection } from "../connection.js";
import { LongarmError, refusal, UnavailableError, unreadable } from "../errors.js";
import { bodyOf, type UploadBatch, type Outbox } from "./outbox.js";
import { Policy, type Published } from "./policy.js";

type Results = { error?: unknown }[] | undefined;

export class ServerLink {
  /** Each experiment's latest policy, or the error that explains why it has none. */
  readonly policies = new Map<string, Policy | LongarmError>();
  readonly #connection: Connection;
  readonly #outbox: Outbox;
  readonly #failing = new Set<string>();
  #refusal: LongarmError | undefined;

  constructor(connection: Connection, outbox: Outbox) {
    this.#connection = connection;
    this.#outbox = outbox;
  }

  async refresh(): Promise<void> {
    await Promise.all([...this.policies.keys()].map((name) => this.#refresh(name)));
  }

  /**
   * Calls may overlap and send a batch twice, which does no harm. A call never waits for an earlier
   * one, since an edge worker abandons the work of a request that has ended.
   */
  async upload(): Promise<void> {
    for (const batch of this.#outbox.waiting()) await this.send(batch);
  }

  async send(batch: UploadBatch): Promise<void> {
    if (!this.#outbox.batches.has(batch)) return;
    this.#outbox.seal(batch);
    const [decisions, others] = await this.#post(batch).catch((error: unknown) => {
      this.#warn("upload", error as Error);
      throw error;
    });
    this.#failing.delete("upload");
    const [first] = [...decisions, ...others];
    if (this.#outbox.finish(batch, decisions.length) && first) {
      console.warn(`Longarm: the server refused part of an upload: ${first.message}`);
      this.#refusal ??= first;
    }
  }

  /** Returns the server's first refusal since the last call. */
  takeRefusal(): LongarmError | undefined {
    const found = this.#refusal;
    this.#refusal = undefined;
    return found;
  }

  async #refresh(name: string): Promise<void> {
    const known = this.policies.get(name);
    try {
      const options = { as: "whole" as const, etag: known instanceof Policy ? known.etag : "" };
      const path = `${experimentPath(name)}/policy`;
      const response = (await this.#connection.call("GET", path, undefined, options)) as Response;
      if (response.status !== 304) {
        const published = (await response.json()) as Published;
        this.policies.set(name, new Policy(published, response.headers.get("ETag") ?? ""));
      }
      this.#failing.delete(`policy of ${name}`);
    } catch (caught) {
      const error = caught instanceof LongarmError ? caught : unreadable();
      const goesOn = error instanceof UnavailableError && this.policies.get(name) instanceof Policy;
      if (!goesOn) this.policies.set(name, error);
      this.#warn(`policy of ${name}`, error);
    }
  }

  /**
   * Returns the refusals of the batch's decisions, and those of its other items. It throws if the
   * batch should be sent again.
   */
  async #post(batch: UploadBatch): Promise<[LongarmError[], LongarmError[]]> {
    let answer: { decisions: Results; reports: Results } | undefined;
    try {
      const call = this.#connection.call("POST", "/upload", bodyOf(batch), { encoded: true });
      answer = (await call) as typeof answer;
    } catch (caught) {
      const error = caught as LongarmError;
      if (error instanceof UnavailableError || error.status === 401) throw error;
      return [batch.decisions.map(() => error), [error]];
    }
    return [refusals(answer?.decisions), refusals(answer?.reports)];
  }

  /** Logs only the first failure of each outage. */
  #warn(what: string, error: Error): void {
    if (this.#failing.has(what)) return;
    this.#failing.add(what);
    console.warn(`Longarm: the ${what} failed, and will be tried again: ${error.message}`);
  }
}

function refusals(results: Results): LongarmError[] {
  if (!Array.isArray(results)) throw unreadable();
  const found = results.flatMap(({ error }) => (error ? [refusal(error)] : []));
  const outage = found.find((error) => error.status === 503);
  if (outage) throw outage;
  return found;
}

import { batched, type Post } from "./batch.js";
import { Connection, type ClientOptions } from "./connection.js";
import { decisionFrom, fallBack, statusFrom } from "./decision.js";
import type { Decision, DecisionOptions } from "./decision.js";
import { LongarmError, PrivacyError, UnavailableError } from "./errors.js";
import { newId } from "./random.js";

export type Json = Record<string, unknown>;

export interface ActOptions extends DecisionOptions {
  requestId?: string;
  deferred?: boolean;
}

export type Feedback = ({ reward: number } | { loss: number }) & {
  scale?: number;
  feedbackId?: string;
};

/** A decision, its id, or what finds it on the server. */
type Target = Decision | string | { experiment: string; requestId?: string; subject?: string };
type Status = "accepted" | "duplicate" | "ignored";

export class Client {
  readonly #connection: Connection;

  constructor(url: string, options: ClientOptions = {}) {
    this.#connection = new Connection(url, options);
  }

  /** Ask which arm to play. */
  act(experiment: string, options: ActOptions = {}): Promise<Decision> {
    return act({ ...options, experiment }, (body) => this.#connection.call("POST", "/act", body));
  }

  /** Say that a deferred decision was really shown. */
  async activate(decision: Decision | string): Promise<void> {
    const id = typeof decision === "string" ? decision : decision.decisionId;
    if (id !== undefined) await this.#connection.call("POST", "/activate", { decision_id: id });
  }

  /** Report an outcome. For a fallback decision nothing is sent, and the status is "ignored". */
  feedback(decision: Target, outcome: Feedback): Promise<Status> {
    const post: Post = (body) => this.#connection.call("POST", "/feedback", body);
    return feedback({ ...outcome, decision }, post);
  }

  /** `act` for each request. An item's error is returned, not thrown. */
  actBatch(requests: readonly (ActOptions & { experiment: string })[]) {
    return batched(this.#connection, "/act/batch", requests, act);
  }

  /** `feedback` for each request. An item's error is returned, not thrown. */
  feedbackBatch(requests: readonly (Feedback & { decision: Target })[]) {
    return batched(this.#connection, "/feedback/batch", requests, feedback);
  }

  /** Safe to call at every start, so long as the settings are the same. */
  async createExperiment(name: string, settings: Json): Promise<Json> {
    return (await this.request("PUT", experimentPath(name), settings)) as Json;
  }

  /** `by` adds the same figures for each value of one of the experiment's `segments`. */
  async report(name: string, { by }: { by?: string } = {}): Promise<Json> {
    const query = by === undefined ? "" : `?by=${encodeURIComponent(by)}`;
    return (await this.request("GET", `${experimentPath(name)}/report${query}`)) as Json;
  }

  /** Call any other route. Only GET and PUT are tried again. */
  request(method: string, path: string, json?: unknown): Promise<unknown> {
    return this.#connection.call(method, path, json, /^(GET|PUT)$/i.test(method));
  }
}

async function act(request: ActOptions & { experiment: string }, post: Post): Promise<Decision> {
  // What is left goes as it is, so that the server refuses a misspelt option.
  const { fallback, requestId = newId(), ...rest } = request;
  try {
    return decisionFrom(await post({ ...rest, request_id: requestId }));
  } catch (error) {
    if (error instanceof UnavailableError) return fallBack(fallback, error);
    throw error;
  }
}

async function feedback(request: Feedback & { decision: Target }, post: Post): Promise<Status> {
  const { decision, feedbackId = newId(), ...outcome } = request;
  let target: object;
  if (typeof decision === "string") {
    target = { decision_id: decision };
  } else if ("experiment" in decision) {
    const { requestId, ...rest } = decision;
    target = { ...rest, request_id: requestId };
  } else if (decision.isFallback) {
    return "ignored";
  } else if (decision.privacy) {
    throw new PrivacyError("a private experiment needs a PrivateClient", "private");
  } else {
    target = { decision_id: decision.decisionId };
  }
  return statusFrom(await post({ ...target, ...outcome, feedback_id: feedbackId }));
}

function experimentPath(name: string): string {
  // Checked here because a name with a slash or a dot segment would reach another route.
  if (!/^[a-z0-9][\w.-]*$/i.test(name)) {
    throw new LongarmError(`${JSON.stringify(name)} is no experiment name`, "invalid_request");
  }
  return `/experiments/${name}`;
}

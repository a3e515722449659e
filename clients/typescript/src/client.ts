import { batched, type Post } from "./batch.js";
import { Connection, type ClientOptions } from "./connection.js";
import { decisionFrom, fallBack, statusFrom } from "./decision.js";
import type { ActOptions, Decision } from "./decision.js";
import { LongarmError, PrivacyError, UnavailableError } from "./errors.js";
import { Outages } from "./outages.js";
import { newId } from "./random.js";
import { currentSpan, passTrace, record } from "./tracing.js";
import type { Experiment, Report, Settings } from "./types.js";
import { asContext, asText, type Id, type Json } from "./values.js";

type Metrics = Readonly<Record<string, number>>;

export type Feedback = ({ reward: number } | { loss: number } | { metrics: Metrics }) & {
  metrics?: Metrics;
  scale?: number;
  /** The chance that these values had of being reported. Each counts 1 / this times. */
  sampleRate?: number;
  /** The same one counts once. */
  feedbackId?: Id;
  /** The `feedbackId` of an earlier report, to whose decision this one goes. */
  adjusts?: Id;
  /** When it happened. It goes to the decision of that time. Text needs a time zone. */
  at?: Date | string;
};

/** A decision, its id, or what finds it on the server. */
export type Target = Decision | string | { experiment: string; requestId?: Id; subject?: Id };
export type Status = "accepted" | "duplicate" | "held" | "ignored";
export type TrackStatus = "accepted" | "duplicate" | "held" | "not_exposed" | "window_closed";

export class Client {
  readonly #connection: Connection;
  readonly #outages: Outages;

  constructor(url: string, options: ClientOptions = {}) {
    this.#connection = new Connection(url, options, passTrace);
    this.#outages = new Outages(this.#connection);
  }

  /** Ask which arm to play. */
  act(experiment: string, options: ActOptions = {}): Promise<Decision> {
    return this.#act({ ...options, experiment }, this.#send("/act"));
  }

  /** Say that a deferred decision was really shown. */
  async activate(decision: Decision | string): Promise<void> {
    const id = typeof decision === "string" ? decision : decision.decisionId;
    if (id !== undefined) await this.#send("/activate")({ decision_id: id });
  }

  /** Report an outcome. For a fallback decision nothing is sent, and the status is "ignored". */
  feedback(decision: Target, outcome: Feedback): Promise<Status> {
    const isByName = typeof decision !== "string" && "experiment" in decision;
    return feedback({ ...outcome, decision }, this.#send("/feedback", isByName));
  }

  /**
   * Report one event to several experiments, in one batch, and give each one's status. Any other
   * refusal is thrown after the rest have counted, so give a `feedbackId` if you may call again.
   */
  async track(
    subject: Id | undefined,
    experiments: readonly string[],
    event: Feedback,
  ): Promise<Record<string, TrackStatus>> {
    const names = [...new Set(experiments)];
    const requests = names.map((experiment) => ({ ...event, decision: { experiment, subject } }));
    const post = this.#send("/feedback/batch", true);
    const results = asText(subject) ? await batched(post, requests, feedback) : [];
    return Object.fromEntries(names.map((name, at) => [name, trackStatus(name, results[at])]));
  }

  /** `act` for each request. An item's error is returned, not thrown. */
  actBatch(
    requests: readonly (ActOptions & { experiment: string })[],
  ): Promise<(Decision | LongarmError)[]> {
    return batched(this.#send("/act/batch"), requests, (request, post) => this.#act(request, post));
  }

  /** `feedback` for each request. An item's error is returned, not thrown. */
  feedbackBatch(
    requests: readonly (Feedback & { decision: Target })[],
  ): Promise<(Status | LongarmError)[]> {
    return batched(this.#send("/feedback/batch", true), requests, feedback);
  }

  /** Safe to call at every start, so long as the settings are the same. */
  async createExperiment(name: string, settings: Settings & Json): Promise<Experiment & Json> {
    return (await this.request("PUT", experimentPath(name), settings)) as Experiment & Json;
  }

  /**
   * `by` adds the same figures for each value of one of the experiment's `segments`. `since` and
   * `until` keep it to the decisions that were made in between.
   */
  async report(
    name: string,
    options: { by?: string; since?: Date | string; until?: Date | string } = {},
  ): Promise<Report & Json> {
    const path = `${experimentPath(name)}/report${queryOf(options)}`;
    return (await this.request("GET", path)) as Report & Json;
  }

  /** Call any other route. Only GET and PUT are tried again. */
  request(method: string, path: string, json?: unknown): Promise<unknown> {
    return this.#connection.call(method, path, json, { repeatable: /^(GET|PUT)$/i.test(method) });
  }

  /** A report that names no decision withdraws first, or the server might pick an unseen one. */
  #send(path: string, withdraws = false): Post {
    return async (body) => {
      if (withdraws && this.#outages.unseen.size) await this.#outages.withdraw();
      return this.#connection.call("POST", path, body);
    };
  }

  async #act(request: ActOptions & { experiment: string }, post: Post): Promise<Decision> {
    // What is left goes as it is, so that the server refuses a misspelt option.
    const { requestId, previousSubject, fallback, ...rest } = request;
    const body = {
      ...rest,
      context: asContext(rest.context),
      subject: asText(rest.subject),
      previous_subject: asText(previousSubject),
      request_id: asText(requestId) ?? newId(),
    };
    const span = currentSpan(); // In a browser, an `await` may lose it.
    try {
      const hasFallback = !!(fallback ?? rest.baseline);
      const answer = await this.#outages.act(body, post, hasFallback, requestId !== undefined);
      return record(span, rest.experiment, decisionFrom(answer));
    } catch (error) {
      if (!(error instanceof UnavailableError)) throw error;
      return record(span, rest.experiment, fallBack(request, error), error.code);
    }
  }
}

async function feedback(request: Feedback & { decision: Target }, post: Post): Promise<Status> {
  const body = feedbackBody(request);
  if (!body) return "ignored";
  const answer = await post(body);
  return (answer as Json | null)?.held ? "held" : statusFrom(answer);
}

/** Nothing for a fallback decision. */
export function feedbackBody(request: Feedback & { decision: Target }): Json | undefined {
  const { decision, feedbackId, adjusts, sampleRate, ...outcome } = request;
  let target: object;
  if (
    typeof decision === "string" ? decision.startsWith("private-") : (decision as Decision).privacy
  ) {
    throw new PrivacyError("a private experiment needs a PrivateClient", "private");
  } else if (typeof decision === "string") {
    target = { decision_id: decision };
  } else if ("experiment" in decision) {
    const { requestId, subject, ...rest } = decision;
    target = { ...rest, subject: asText(subject), request_id: asText(requestId) };
  } else if (decision.isFallback) {
    return undefined;
  } else {
    target = { decision_id: decision.decisionId };
  }
  return {
    ...target,
    ...outcome,
    feedback_id: asText(feedbackId) ?? newId(),
    adjusts: asText(adjusts),
    sample_rate: sampleRate,
  };
}

function trackStatus(experiment: string, result: Status | LongarmError | undefined): TrackStatus {
  if (typeof result === "string") return result as TrackStatus; // a subject is never a fallback
  if (!result || result.code === "decision_not_found") return "not_exposed";
  if (result.code === "window_closed") return result.code;
  result.message = `${experiment}: ${result.message}`;
  throw result;
}

/** JSON writes a date as the service reads it, and leaves out what is undefined. */
export function queryOf(options: object): string {
  const plain = JSON.parse(JSON.stringify(options)) as Record<string, string>;
  const query = new URLSearchParams(plain).toString();
  return query && `?${query}`;
}

export function experimentPath(name: string): string {
  // Checked here because a name with a slash or a dot segment would reach another route.
  if (!/^[a-z0-9][\w.-]*$/i.test(name)) {
    throw new LongarmError(`${JSON.stringify(name)} is no experiment name`, "invalid_request");
  }
  return `/experiments/${name}`;
}

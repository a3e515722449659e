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
  /** The probability with which these values were sampled. They are weighted by its inverse. */
  sampleRate?: number;
  /** Your id for this feedback. Repeats of it count only once. */
  feedbackId?: Id;
  /** The `feedbackId` of earlier feedback that this corrects, as a refund does. */
  adjusts?: Id;
  /**
   * When the outcome happened. It goes to the decision of that time. A string needs a time zone.
   */
  at?: Date | string;
};

/** A decision, its id, or its experiment with its request id or its subject. */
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

  /** Tell the server that a deferred decision was really shown. */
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
   * Report one event to several experiments in one batch, and return a status for each. A refusal
   * that has no status is thrown after the other experiments have counted the event, so give a
   * `feedbackId` if you may call again.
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

  /** Create an experiment. Calling this again with the same settings changes nothing. */
  async createExperiment(name: string, settings: Settings & Json): Promise<Experiment & Json> {
    return (await this.request("PUT", experimentPath(name), settings)) as Experiment & Json;
  }

  /**
   * Get an experiment's verdict, counts and means. `by` names one of its `segments`, and adds the
   * figures for each value. `since` and `until` limit the report to the decisions made between
   * them.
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

  /** Feedback without a decision id withdraws first, or it could go to a decision nobody saw. */
  #send(path: string, withdraws = false): Post {
    return async (body) => {
      if (withdraws && this.#outages.unseen.size) await this.#outages.withdraw();
      return this.#connection.call("POST", path, body);
    };
  }

  async #act(request: ActOptions & { experiment: string }, post: Post): Promise<Decision> {
    // The remaining options are sent unchanged, so that the server refuses a misspelt one.
    const { requestId, previousSubject, fallback, ...rest } = request;
    const body = {
      ...rest,
      context: asContext(rest.context),
      subject: asText(rest.subject),
      previous_subject: asText(previousSubject),
      request_id: asText(requestId) ?? newId(),
    };
    const span = currentSpan(); // In a browser, the span may be lost after an `await`.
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

/** Returns undefined for a fallback decision, whose outcome is not sent. */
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
  if (typeof result === "string") return result as TrackStatus; // only a fallback is "ignored"
  if (!result || result.code === "decision_not_found") return "not_exposed";
  if (result.code === "window_closed") return result.code;
  result.message = `${experiment}: ${result.message}`;
  throw result;
}

/** The trip through JSON writes dates in ISO 8601, and drops undefined values. */
export function queryOf(options: object): string {
  const plain = JSON.parse(JSON.stringify(options)) as Record<string, string>;
  const query = new URLSearchParams(plain).toString();
  return query && `?${query}`;
}

export function experimentPath(name: string): string {
  // Checked here because a name with a slash or a dot segment would reach another route.
  if (!/^[a-z0-9][\w.-]*$/i.test(name)) {
    throw new LongarmError(`${JSON.stringify(name)} is not an experiment name`, "invalid_request");
  }
  return `/experiments/${name}`;
}

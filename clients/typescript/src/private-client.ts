import { Connection, type ClientOptions } from "./connection.js";
import { decisionFrom, fallBack } from "./decision.js";
import type { Decision, DecisionOptions, Privacy, ServedDecision } from "./decision.js";
import { PrivacyError, UnavailableError } from "./errors.js";
import { drawNoise, type Noise } from "./noise.js";
import { Outages } from "./outages.js";
import { newId } from "./random.js";
import { Reports } from "./reports.js";
import { Shelf, type KeyValueStorage } from "./storage.js";
import { asContext, asText, type Id } from "./values.js";

// Budgets are counted in whole units, so that one of 0.3 buys three reports at 0.1.
const UNITS = 1e9;

/** The experiment must have the very `epsilon`, `low`, `high` and `mechanism` given here. */
export interface PrivateOptions extends ClientOptions, Omit<Privacy, "mechanism"> {
  mechanism?: Privacy["mechanism"];
  /** The total ε that one person may spend. */
  budget?: number;
  /** Keeps budgets, and sticky and scheduled reports. The default is `localStorage`. */
  storage?: KeyValueStorage;
}

export interface PrivateActOptions extends DecisionOptions {
  /** Send the one report this long from now, whether or not `feedback` has replaced `default`. */
  reportAfterMs?: number;
  default?: number;
}

/** The right to one report. It is made locally, before the server has said anything. */
interface Ticket {
  noise: Noise;
  /** Its place in the storage. Only sticky and scheduled reports need one. */
  slot: string | undefined;
  due: number | undefined;
  sent?: number;
}

/**
 * A client whose every report is ε-differentially private with respect to its outcome, against
 * the server itself. The arm, the context, the subject and the network address are not protected.
 */
export class PrivateClient {
  readonly #connection: Connection;
  readonly #outages: Outages;
  readonly #privacy: Privacy;
  readonly #budget: number | undefined;
  readonly #shelf: Shelf;
  readonly #reports: Reports;
  readonly #tickets = new WeakMap<Decision, Ticket>();

  constructor(url: string, options: PrivateOptions) {
    const { epsilon, low, high, mechanism = "laplace", budget } = options;
    const finite = [epsilon, low, high, high - low, budget ?? 0].every(Number.isFinite);
    if (!finite || epsilon <= 0 || low >= high || !["laplace", "one-bit"].includes(mechanism)) {
      throw new RangeError("give finite numbers with epsilon > 0 and low < high, and a mechanism");
    }
    this.#privacy = { epsilon, low, high, mechanism };
    this.#budget = budget;
    this.#connection = new Connection(url, options);
    this.#outages = new Outages(this.#connection);
    this.#shelf = new Shelf(options.storage);
    this.#reports = new Reports(this.#shelf, this.#connection);
    void this.#reports.deliver();
  }

  /**
   * Ask which arm to play, and draw the noise for its one report. `fallback` is played if the
   * service is unavailable, the budget is spent or the storage cannot be used.
   */
  async act(experiment: string, options: PrivateActOptions = {}): Promise<Decision> {
    const { reportAfterMs: after } = options;
    const subject = asText(options.subject);
    const scheduled = after !== undefined && after > 0 && after < Infinity;
    if (scheduled ? options.default === undefined : (after ?? options.default) !== undefined) {
      throw new TypeError("give `reportAfterMs`, above 0, and `default` together");
    }
    const ticket = this.#issue(experiment, subject, after);
    try {
      return await this.#decide(experiment, subject, options, ticket);
    } catch (error) {
      const local = error instanceof PrivacyError && error.code !== "privacy_mismatch";
      if (local || error instanceof UnavailableError) return fallBack(options, error);
      throw error;
    }
  }

  /**
   * The subject's open scheduled decision, from the storage and without a word to the server.
   * Use it where the outcome happens: to call `act` there would show that it had.
   */
  recall(experiment: string, subject: Id): Decision | undefined {
    try {
      return this.#stored(this.#issue(experiment, asText(subject), 0));
    } catch {
      return undefined; // a storage that cannot be read holds no decision
    }
  }

  /**
   * Report the outcome as one noised integer. Calling again resends the first report. A scheduled
   * report is only "scheduled", or "ignored" once its time has come; a fallback is "ignored".
   */
  async feedback(
    decision: Decision,
    outcome: { reward: number } | { loss: number },
  ): Promise<"accepted" | "duplicate" | "scheduled" | "ignored"> {
    if ("reward" in outcome === "loss" in outcome) throw new TypeError("give reward or loss");
    if (decision.isFallback) return "ignored";
    const ticket = this.#tickets.get(decision);
    if (!ticket) throw new PrivacyError("give the decision that `act` returned", "no_handle");
    if (decision.objective && !(decision.objective in outcome)) {
      throw new TypeError(`this experiment's objective is ${decision.objective}`);
    }
    const id = decision.decisionId as string;
    const noised = ticket.noise("reward" in outcome ? outcome.reward : outcome.loss);
    const key = ticket.slot && this.#reports.key(ticket.slot, id);
    if (key && ticket.due) return this.#reports.revise(key, noised) ? "scheduled" : "ignored";
    ticket.sent ??= noised;
    return this.#reports.send(id, key ? this.#reports.seal(key, ticket.sent) : ticket.sent);
  }

  /** Stops the timer, so that Node.js can exit. Waiting reports stay stored; none is sent early. */
  close(): void {
    this.#reports.close();
  }

  #issue(experiment: string, subject: string | undefined, after: number | undefined): Ticket {
    const scheduled = after !== undefined;
    // The noise comes first: how long it takes to draw must not shift the report's time.
    const noise = drawNoise(this.#privacy);
    const due = scheduled ? Date.now() + after : undefined;
    const slot = JSON.stringify([subject ?? newId(), experiment, scheduled, this.#privacy]);
    return { noise, due, slot: scheduled || subject !== undefined ? slot : undefined };
  }

  async #decide(
    experiment: string,
    subject: string | undefined,
    options: PrivateActOptions,
    ticket: Ticket,
  ): Promise<Decision> {
    const { context, arms } = options;
    if (!this.#charge(subject, 1)) {
      const known = this.#stored(ticket);
      if (known) return known;
      throw new PrivacyError("this person's privacy budget is spent", "budget_spent");
    }
    let reportable = false;
    try {
      const request = {
        experiment,
        context: asContext(context),
        arms,
        subject,
        request_id: newId(),
      };
      const post = (body: object) => this.#connection.call("POST", "/act", body);
      const answer = await this.#outages.act(request, post, !!options.fallback, false);
      const decision = this.#handle(answer, ticket);
      this.#checkTerms(decision.privacy);
      const { slot, due, noise } = ticket;
      const report = { answer, due, noised: due && noise(options.default) };
      reportable = !slot || this.#reports.add(this.#reports.key(slot, decision.decisionId), report);
      if (reportable && due && due >= decision.expiresAt.getTime()) {
        console.warn("Longarm: `reportAfterMs` ends after the window: the report will be refused");
      }
      return decision;
    } finally {
      // A failure, or a sticky decision that was seen before, leads to no new report.
      if (!reportable) this.#charge(subject, -1);
    }
  }

  #stored(ticket: Ticket): Decision | undefined {
    const answer = ticket.slot && this.#reports.openAnswer(ticket.slot);
    return answer ? this.#handle(answer, ticket) : undefined;
  }

  #handle(answer: unknown, ticket: Ticket): ServedDecision {
    const decision = Object.freeze(decisionFrom(answer));
    this.#tickets.set(decision, ticket);
    return decision;
  }

  #checkTerms(named: Privacy | null): void {
    const pinned = this.#privacy;
    if (Object.entries(pinned).some(([name, value]) => named?.[name as keyof Privacy] !== value)) {
      const terms = `${JSON.stringify(named)}, but this client is pinned to ${JSON.stringify(pinned)}`;
      throw new PrivacyError(`the server names the privacy ${terms}`, "privacy_mismatch");
    }
  }

  #charge(subject: string | undefined, reports: 1 | -1): boolean {
    if (this.#budget === undefined) return true;
    const key = `spent:${subject ?? ""}`;
    const cost = Math.max(Math.round(this.#privacy.epsilon * UNITS), 1);
    const spent = Number(this.#shelf.get(key)) + reports * cost;
    if (reports > 0 && !(spent <= Math.round(this.#budget * UNITS))) return false;
    this.#shelf.set(key, spent);
    return true;
  }
}

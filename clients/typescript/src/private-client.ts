import { ArmTables, type ArmTable } from "./arm-tables.js";
import { Connection, type ClientOptions } from "./connection.js";
import { decisionFrom, fallBack } from "./decision.js";
import type { Decision, DecisionOptions, Privacy, ServedDecision } from "./decision.js";
import { LongarmError, PrivacyError, UnavailableError } from "./errors.js";
import { checkPrivacy, drawNoise, type Noise, type Noised } from "./noise.js";
import { answerOf, newDraw, noiseOf, placesOf, type Draw } from "./on-device.js";
import { Outages } from "./outages.js";
import { newId } from "./random.js";
import { Reports } from "./reports.js";
import { Shelf, type KeyValueStorage } from "./storage.js";
import { asContext, asText, type Id } from "./values.js";

// Budgets are counted in whole units, so that one of 0.3 buys three reports at 0.1.
const UNITS = 1e9;

/** The experiment must have the very `epsilon`, `low`, `high`, `mechanism` and `context`. */
export interface PrivateOptions extends ClientOptions, Omit<Privacy, "mechanism"> {
  mechanism?: Privacy["mechanism"];
  /** With a `context`, how often the table of arms is fetched again. The default is 60,000. */
  refreshMs?: number;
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
  sent?: Noised;
}

/**
 * A client whose every report is ε-differentially private with respect to its outcome, against
 * the server itself. With a declared `context`, that covers the context and the arm too, and the
 * subject is never sent. The network address is not protected.
 */
export class PrivateClient {
  readonly #connection: Connection;
  readonly #outages: Outages;
  readonly #privacy: Privacy;
  readonly #budget: number | undefined;
  readonly #shelf: Shelf;
  readonly #reports: Reports;
  readonly #tables: ArmTables | undefined;
  readonly #tickets = new WeakMap<Decision, Ticket>();

  constructor(url: string, options: PrivateOptions) {
    const { epsilon, low, high, budget, refreshMs = 60_000 } = options;
    const context = asContext(options.context) as Privacy["context"];
    const known = context ? ["subset-selection"] : ["laplace", "one-bit"];
    const mechanism = options.mechanism ?? (context ? "subset-selection" : "laplace");
    const finite = [epsilon, low, high, high - low, budget ?? 0].every(Number.isFinite);
    if (!finite || epsilon <= 0 || low >= high || !known.includes(mechanism)) {
      throw new RangeError("give finite numbers with epsilon > 0 and low < high, and a mechanism");
    }
    if (
      !(refreshMs > 0 && refreshMs < 2 ** 31) ||
      !Object.values(context ?? {}).every(Array.isArray)
    ) {
      throw new RangeError(
        "give `refreshMs` above 0, and a list of values for each key of `context`",
      );
    }
    this.#privacy = { epsilon, low, high, mechanism, ...(context && { context }) };
    this.#budget = budget;
    this.#connection = new Connection(url, options);
    this.#outages = new Outages(this.#connection);
    this.#shelf = new Shelf(options.storage);
    this.#reports = new Reports(this.#shelf, this.#connection);
    this.#tables =
      context && new ArmTables(this.#connection, this.#shelf, this.#privacy, refreshMs);
    void this.#reports.deliver();
  }

  /**
   * Get an arm to play, and draw the noise for its one report. `fallback` is played if the
   * service is unavailable, the budget is spent or the storage cannot be used.
   */
  async act(experiment: string, options: PrivateActOptions = {}): Promise<Decision> {
    const { reportAfterMs: after } = options;
    const subject = asText(options.subject);
    const scheduled = after !== undefined && after > 0 && after < Infinity;
    if (scheduled ? options.default === undefined : (after ?? options.default) !== undefined) {
      throw new TypeError("give `reportAfterMs`, above 0, and `default` together");
    }
    const slot = this.#slot(experiment, subject, after);
    try {
      if (this.#tables) return await this.#draw(this.#tables, experiment, subject, options, slot);
      return await this.#ask(experiment, subject, options, this.#issue(slot, after));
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
      const slot = this.#slot(experiment, asText(subject), 0) as string;
      if (!this.#tables) return this.#stored(this.#issue(slot, 0));
      const draw = this.#reports.openAnswer(slot) as Draw | undefined;
      return draw && this.#drawn(draw, this.#tables.stored(experiment), slot, 0);
    } catch {
      return undefined; // a storage that cannot be read holds no decision
    }
  }

  /**
   * Send the one randomised report. Calling again resends the first report. A scheduled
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
    // The server does not know when a device's own decision was made, so its window is kept here.
    if (this.#tables && (decision.expiresAt as Date) <= new Date()) {
      throw new LongarmError("the decision's window has closed", "window_closed");
    }
    ticket.sent ??= noised;
    return this.#reports.send(id, key ? this.#reports.seal(key, ticket.sent) : ticket.sent);
  }

  /** Stops the timer, so that Node.js can exit. Waiting reports stay stored; none is sent early. */
  close(): void {
    this.#reports.close();
    this.#tables?.close();
  }

  /** Only sticky and scheduled reports need a place in the storage. */
  #slot(experiment: string, subject?: string, after?: number): string | undefined {
    if (subject === undefined && after === undefined) return undefined;
    return JSON.stringify([subject ?? newId(), experiment, after !== undefined, this.#privacy]);
  }

  /** The noise comes first: how long it takes to draw must not shift the report's time. */
  #issue(slot: string | undefined, after?: number, noise = drawNoise(this.#privacy)): Ticket {
    return { noise, slot, due: after === undefined ? undefined : Date.now() + after };
  }

  async #draw(
    tables: ArmTables,
    experiment: string,
    subject: string | undefined,
    options: PrivateActOptions,
    slot: string | undefined,
  ): Promise<Decision> {
    if (options.arms) throw new TypeError("with a private context, `arms` cannot be given");
    const places = placesOf(options.context, this.#privacy);
    const table = await tables.get(experiment);
    const known = subject && (this.#reports.openAnswer(slot as string) as Draw | undefined);
    if (known) return this.#drawn(known, table, slot, options.reportAfterMs);
    if (!this.#charge(subject, 1)) throw budgetIsSpent();
    const draw = newDraw(experiment, table, places);
    const decision = this.#drawn(draw, table, slot, options.reportAfterMs);
    this.#remember(decision, draw, options.default);
    return decision;
  }

  #drawn(draw: Draw, table?: ArmTable, slot?: string, after?: number): ServedDecision {
    const ticket = this.#issue(slot, after, noiseOf(draw, this.#privacy));
    return this.#handle(answerOf(draw, this.#privacy, table), ticket);
  }

  async #ask(
    experiment: string,
    subject: string | undefined,
    options: PrivateActOptions,
    ticket: Ticket,
  ): Promise<Decision> {
    const { context, arms } = options;
    if (!this.#charge(subject, 1)) {
      const known = this.#stored(ticket);
      if (known) return known;
      throw budgetIsSpent();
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
      checkPrivacy(this.#privacy, decision.privacy);
      reportable = this.#remember(decision, answer, options.default);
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

  /** False for a sticky decision that was seen before, and so needs no second report. */
  #remember(decision: ServedDecision, answer: unknown, defaultOutcome?: number): boolean {
    const { slot, due, noise } = this.#tickets.get(decision) as Ticket;
    const report = { answer, due, noised: due && noise(defaultOutcome) };
    const isNew = !slot || this.#reports.add(this.#reports.key(slot, decision.decisionId), report);
    if (isNew && due && due >= decision.expiresAt.getTime()) {
      console.warn("Longarm: `reportAfterMs` ends after the window: the report may be refused");
    }
    return isNew;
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

function budgetIsSpent(): PrivacyError {
  return new PrivacyError("this person's privacy budget is spent", "budget_spent");
}

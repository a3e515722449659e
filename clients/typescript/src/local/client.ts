import { experimentPath, feedbackBody, type Feedback } from "../client.js";
import { Connection, type ClientOptions } from "../connection.js";
import { fallBack, type Decision } from "../decision.js";
import { LongarmError, UnavailableError } from "../errors.js";
import type { KeyValueStorage } from "../storage.js";
import { currentSpan, record } from "../tracing.js";
import { asText, encode, type Id } from "../values.js";
import { Decider, DROPPED, type LocalActOptions } from "./deciding.js";
import { beforeExit, cancelBeforeExit } from "./exit.js";
import { Handover } from "./handover.js";
import { ServerLink } from "./link.js";
import { Outbox, type UploadBatch } from "./outbox.js";
import { notLocal, Policy } from "./policy.js";

const LONGEST_UPLOAD_PAUSE_MS = 1000;
// Background work that takes longer is assumed to have been cancelled, as edge workers may do.
const LONGEST_WORK_MS = 60_000;

const OPTIONS = ["context", "arms", "subject", "distribution", "fallback"];
const NEEDS_THE_SERVER: Record<string, string | undefined> = {
  previousSubject: "only the server knows a subject's other ids",
  requestId: "only the server knows which ids were used",
  deferred: "act where the arm is shown, since that costs nothing",
  count: "a policy has no probabilities for a ranking's later places",
  backups: "a policy has no probabilities for a second choice",
  baseline: "only the server compares with a baseline",
};

export interface LocalOptions extends ClientOptions {
  experiments: readonly string[];
  /** How often the policies are fetched. The default is 1000, or 30,000 in a page. */
  refreshMs?: number;
  /**
   * While this much JSON waits to be uploaded, new decisions are served but not logged. The default
   * is 1e8, or 1e6 in a page.
   */
  bufferBytes?: number;
  /**
   * Where a page saves its state for the next. The default is `localStorage`; null saves nothing.
   */
  storage?: KeyValueStorage | null;
}

/** Decides from published policies. It refreshes them and uploads its log in the background. */
export class LocalClient {
  readonly #outbox: Outbox;
  readonly #deciding: Decider;
  readonly #link: ServerLink;
  readonly #handover: Handover | undefined;
  readonly #refreshMs: number;
  readonly #tickMs: number;
  readonly #isPage = typeof document !== "undefined";
  readonly #closing = this.#isPage ? new AbortController() : undefined;
  readonly #sentOnLeaving = new WeakSet<UploadBatch>();
  #isLeaving = false;
  #isClosed = false;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #tickAt = 0;
  #refreshAt = 0;
  #uploadAt = 0;
  #flushesAtExit = false;
  readonly #lastFlush = () => {
    this.#flushesAtExit = false;
    this.#uploadAll().catch((error: unknown) => {
      console.warn(`Longarm: what waited to be uploaded is lost: ${(error as Error).message}`);
    });
  };

  /** Nothing starts until the first use, so an edge worker may create a client at global scope. */
  constructor(url: string, options: LocalOptions) {
    const page = this.#isPage;
    const {
      experiments,
      refreshMs = page ? 30_000 : 1000,
      bufferBytes = page ? 1e6 : 1e8,
    } = options;
    if (!(experiments instanceof Array && experiments.length)) {
      throw new TypeError("`experiments` must be a list of at least one name");
    }
    if (!(refreshMs > 0 && bufferBytes > 0)) {
      throw new TypeError("`refreshMs` and `bufferBytes` must be above 0");
    }
    const connection = new Connection(url, options);
    this.#refreshMs = refreshMs;
    this.#tickMs = Math.min(refreshMs, LONGEST_UPLOAD_PAUSE_MS);
    this.#outbox = new Outbox(bufferBytes);
    this.#deciding = new Decider(this.#outbox);
    this.#link = new ServerLink(connection, this.#outbox);
    for (const name of options.experiments) {
      experimentPath(name); // throws for an invalid name
      this.#link.policies.set(name, new UnavailableError("no policy has arrived yet", "no_policy"));
    }
    const { storage = page ? pageStorage() : null } = options;
    if (storage) {
      this.#handover = new Handover(
        storage,
        connection.url,
        this.#link,
        this.#outbox,
        this.#deciding,
      );
      this.#handover.take();
    }
    if (this.#closing) {
      const { signal } = this.#closing;
      addEventListener(
        "pagehide",
        () => {
          this.#leave();
        },
        { signal },
      );
      document.addEventListener(
        "visibilitychange",
        () => {
          this.#leaveIfHidden();
        },
        { signal },
      );
    }
  }

  /** Fetch the policies unless they are fresh, and return whether every experiment has one. */
  async ready(): Promise<boolean> {
    const policies = () => [...this.#link.policies.values()];
    const isReady = () => policies().every((one) => one instanceof Policy);
    const refreshing = Date.now() >= this.#refreshAt || !isReady() ? this.#refresh() : undefined;
    this.#use(Date.now());
    await refreshing;
    for (const one of policies()) {
      if (!(one instanceof Policy || one instanceof UnavailableError)) throw one;
    }
    return isReady();
  }

  /** Choose an arm. */
  act(experiment: string, options: LocalActOptions = {}): Decision {
    for (const name in options) if (!OPTIONS.includes(name)) refuse(name, options);
    const now = Date.now();
    this.#use(now);
    const policy = this.#policy(experiment);
    if (policy instanceof UnavailableError) {
      return record(currentSpan(), experiment, fallBack(options, policy), policy.code);
    }
    if (policy instanceof LongarmError) throw policy;
    const decision = this.#deciding.act(experiment, policy, options, now);
    this.#leaveIfHidden();
    return record(currentSpan(), experiment, decision);
  }

  /** Queue an outcome. It is ignored if its decision was a fallback or was not logged. */
  feedback(
    decision: Decision | string | { experiment: string; subject: Id },
    outcome: Feedback,
  ): "queued" | "ignored" {
    const at = Date.now();
    this.#use(at);
    if (outcome.at !== undefined) {
      throw new LongarmError("at: send a past outcome with a `Client`", "invalid_request");
    }
    if (typeof decision !== "string" && "experiment" in decision) {
      const [policy, subject] = [this.#policy(decision.experiment), asText(decision.subject)];
      if (!subject)
        throw new LongarmError("subject: required with `experiment`", "invalid_request");
      if (policy instanceof Policy && outcome.adjusts === undefined) {
        decision = this.#deciding.servedLast(decision.experiment, policy, subject, at) ?? decision;
      }
    }
    if (typeof decision !== "string" && "arm" in decision) checkFeedback(decision, outcome, at);
    const body = feedbackBody({ ...outcome, decision });
    const id = (body?.decision_id ?? "") as string;
    if (!body || (id.includes(".") && id.endsWith(DROPPED))) return "ignored";
    const experiment = (body.experiment as string | undefined) ?? this.#owner(id);
    this.#outbox.addReport(experiment, encode({ ...body, at }));
    this.#leaveIfHidden();
    return "queued";
  }

  /**
   * Wait until the server has committed all decisions and feedback. This rejects if the server
   * cannot be reached, or if it has refused an item since the last flush.
   */
  async flush(): Promise<void> {
    await this.#uploadAll();
    const refusal = this.#link.takeRefusal();
    if (refusal) throw refusal;
  }

  /** Flush, and stop. It rejects if something could not be delivered. */
  async close(): Promise<void> {
    this.#isClosed = true;
    this.#closing?.abort();
    cancelBeforeExit(this.#lastFlush);
    clearTimeout(this.#timer);
    this.#handover?.leave();
    await this.#uploadAll();
  }

  /** Restarts the timer if it is overdue. An edge worker drops timers when their request ends. */
  #use(now: number): void {
    if (this.#isClosed) throw new TypeError("this LocalClient has been closed");
    if (now > this.#tickAt + this.#tickMs) this.#tickIn(0);
    if (!this.#flushesAtExit) beforeExit(this.#lastFlush);
    this.#flushesAtExit = true;
  }

  #tickIn(ms: number): void {
    clearTimeout(this.#timer);
    this.#tickAt = Date.now() + ms;
    this.#timer = setTimeout(() => {
      this.#tick();
    }, ms);
    (this.#timer as unknown as { unref?: () => void }).unref?.(); // Node.js may exit meanwhile
  }

  #tick(): void {
    this.#tickIn(this.#tickMs);
    const now = Date.now();
    if (now >= this.#refreshAt && !(this.#isPage && document.hidden)) void this.#refresh();
    if (now >= this.#uploadAt && !this.#outbox.isEmpty) {
      this.#uploadAt = now + LONGEST_WORK_MS;
      const rest = () => (this.#uploadAt = 0);
      void this.#uploadAll().then(rest, rest);
    }
  }

  async #refresh(): Promise<void> {
    const started = Date.now();
    this.#refreshAt = started + LONGEST_WORK_MS;
    await this.#link.refresh();
    // Subtract half a tick, or a timer that fires a little early would skip a refresh.
    this.#refreshAt = started + this.#refreshMs - this.#tickMs / 2;
  }

  async #uploadAll(): Promise<void> {
    try {
      await this.#link.upload();
      if (this.#outbox.hasDrops) await this.#link.upload();
    } finally {
      this.#handover?.update();
    }
  }

  /** A hidden page may be gone at any moment, and its timers may not run. */
  #leaveIfHidden(): void {
    if (!this.#isPage || !document.hidden || this.#isLeaving) return;
    this.#isLeaving = true;
    queueMicrotask(() => {
      this.#isLeaving = false;
      this.#leave();
    });
  }

  /** Sends all batches at once, since the page may be closed before any answer arrives. */
  #leave(): void {
    this.#handover?.leave();
    const sending = this.#outbox.waiting(true).filter((batch) => !this.#sentOnLeaving.has(batch));
    for (const batch of sending) this.#sentOnLeaving.add(batch);
    void Promise.allSettled(sending.map((batch) => this.#link.send(batch))).then(() => {
      this.#handover?.update();
    });
  }

  #policy(experiment: string): Policy | LongarmError {
    const found = this.#link.policies.get(experiment);
    if (found) return found;
    const message = `${JSON.stringify(experiment)} is not among this client's \`experiments\``;
    throw new LongarmError(message, "invalid_request");
  }

  /**
   * The experiment that made this decision, so that feedback is uploaded after the decision. For an
   * id that matches no policy, any experiment will do.
   */
  #owner(id: string): string {
    const all = [...this.#link.policies];
    const own = all.find(
      ([, one]) => one instanceof Policy && id.startsWith(one.published.id_prefix),
    );
    return (own ?? all[0])?.[0] as string;
  }
}

function pageStorage(): KeyValueStorage | null {
  try {
    return localStorage;
  } catch {
    return null; // the browser blocks storage
  }
}

function refuse(name: string, options: object): void {
  const [reason, value] = [NEEDS_THE_SERVER[name], (options as Record<string, unknown>)[name]];
  if (!reason) throw new LongarmError(`${name}: unknown option`, "invalid_request");
  if (value !== undefined && value !== false) {
    throw notLocal(`${name}: it cannot be decided locally: ${reason}`);
  }
}

function checkFeedback({ objective, expiresAt }: Decision, outcome: Feedback, now: number): void {
  if (objective && !(objective in outcome) && !outcome.metrics) {
    const message = `this experiment has the objective "${objective}", so send that`;
    throw new LongarmError(message, "invalid_request");
  }
  if (outcome.adjusts === undefined && expiresAt && expiresAt.getTime() <= now) {
    throw new LongarmError("the decision's window has ended", "window_closed");
  }
}

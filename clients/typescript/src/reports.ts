/** Reports that are sticky or scheduled. They never hold a true outcome or a noise. */

import type { Connection } from "./connection.js";
import { statusFrom } from "./decision.js";
import { LongarmError, UnavailableError } from "./errors.js";
import type { Noised } from "./noise.js";
import type { Shelf } from "./storage.js";

// Long enough for a server whose clock differs from ours.
const GRACE_MS = 86_400_000;
// A change just before the due time must reach every tab before any of them sends.
const SETTLE_MS = 250;
const PAUSE_AFTER_FAILURE_MS = 5000;
const LONGEST_TIMER_MS = 60_000;

type Answer = Record<"decision_id" | "expires_at", string>;

export interface Report {
  /** The server's answer to `act`, or the device's own draw. */
  answer: unknown;
  noised?: Noised;
  /** Set while a scheduled report waits to be delivered. */
  due?: number;
  /** Once `noised` may have left, it never changes. */
  sealed?: boolean;
}

export class Reports {
  readonly #shelf: Shelf;
  readonly #connection: Connection;
  readonly #start: string;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #delivering = false;
  #closed = false;

  constructor(shelf: Shelf, connection: Connection) {
    this.#shelf = shelf;
    this.#connection = connection;
    this.#start = `report:${connection.url} `;
  }

  /** `slot` is what the caller asked for, so a server cannot merge reports by repeating an id. */
  key(slot: string, decisionId: string): string {
    return this.#start + slot + decisionId;
  }

  /** False if it was known already, and then nothing changes. */
  add(key: string, report: Report): boolean {
    if (this.#get(key)) return false;
    this.#shelf.set(key, report);
    void this.deliver();
    return true;
  }

  /** The server's answer for the slot's newest open decision, if there is one. */
  openAnswer(slot: string): unknown {
    const reports = this.#shelf.keys(this.#start + slot).flatMap((key) => this.#get(key) ?? []);
    const [newest] = reports.sort((a, b) => expiry(b) - expiry(a));
    return newest && expiry(newest) > Date.now() ? newest.answer : undefined;
  }

  /** The first value that was offered for this report. */
  seal(key: string, noised: Noised): Noised {
    const report = this.#get(key);
    if (!report) throw new LongarmError("the decision's window has closed", "window_closed");
    if (report.sealed) return report.noised as Noised;
    this.#shelf.set(key, { ...report, noised, sealed: true });
    return noised;
  }

  /** Replaces a scheduled report's value. False if its time has come. */
  revise(key: string, noised: Noised): boolean {
    const report = this.#get(key);
    if (report?.due === undefined || report.sealed || report.due <= Date.now()) return false;
    this.#shelf.set(key, { ...report, noised });
    return true;
  }

  async send(decisionId: string, noised: Noised) {
    const [path, body] =
      typeof noised === "number"
        ? ["/feedback", { decision_id: decisionId, noised }]
        : ["/private-report", noised];
    return statusFrom(await this.#connection.call("POST", path, body));
  }

  /** Sends what is due, and sets a timer for the rest. It follows the clock alone. */
  async deliver(): Promise<void> {
    if (this.#delivering || this.#closed) return;
    this.#delivering = true;
    clearTimeout(this.#timer);
    let wait: number;
    try {
      for (;;) {
        const [key, report] = this.#sweep();
        wait = (report?.due ?? Infinity) + SETTLE_MS - Date.now();
        if (!report || wait > 0) break;
        await this.#deliverOne(key, report);
      }
    } catch (error) {
      // Without a usable storage there is nothing to wait for.
      wait = isPassing(error) ? PAUSE_AFTER_FAILURE_MS : Infinity;
    }
    this.#delivering = false;
    this.#wakeAfter(wait);
  }

  close(): void {
    this.#closed = true;
    clearTimeout(this.#timer);
  }

  #wakeAfter(wait: number): void {
    if (wait === Infinity || this.#closed) return;
    this.#timer = setTimeout(() => void this.deliver(), Math.min(wait, LONGEST_TIMER_MS));
  }

  /** Forgets stale reports, and gives the one that is due first. */
  #sweep(): [string, Report | null] {
    let first: [string, Report | null] = ["", null];
    for (const key of this.#shelf.keys(this.#start)) {
      const report = this.#get(key);
      if (report?.due !== undefined) {
        if (report.due < (first[1]?.due ?? Infinity)) first = [key, report];
      } else if (report && expiry(report) + GRACE_MS < Date.now()) {
        this.#shelf.set(key, null);
      }
    }
    return first;
  }

  async #deliverOne(key: string, { answer, noised }: Report): Promise<void> {
    const sealed = this.seal(key, noised as Noised);
    try {
      await this.send((answer as Answer).decision_id, sealed);
    } catch (error) {
      if (isPassing(error)) throw error;
      console.warn(`Longarm: a scheduled report was refused: ${(error as Error).message}`);
    }
    this.#shelf.set(key, { answer, noised: sealed, sealed: true });
  }

  #get(key: string): Report | null {
    return this.#shelf.get(key) as Report | null;
  }
}

function expiry(report: Report): number {
  return Date.parse((report.answer as Answer).expires_at);
}

/** Whether the same report may be taken later. */
function isPassing(error: unknown): boolean {
  const { status } = error as LongarmError;
  return error instanceof UnavailableError || status === 401 || status === 403;
}

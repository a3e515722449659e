/** The decisions and feedback that wait to be uploaded, in batches, with a limit on their size. */

import { LongarmError, UnavailableError } from "../errors.js";
import { newId } from "../random.js";

const ROOM_FOR_REPORTS = 5;
const MOST_ITEMS = 1000;
// With these limits, a batch and its policy stay under 1 MiB even at 3 bytes a character.
const FULL_SIZE = 150_000;
const LARGEST_ITEM = 100_000;

/**
 * The content of one `/upload` request. It is plain data, so that a page can save it for the next.
 * The policy and the items are already encoded as JSON.
 */
export interface UploadBatch {
  experiment: string;
  policy?: string;
  decisions: string[];
  reports: string[];
  dropped?: { id: string; decisions: number };
  /** The total length of the items. */
  size: number;
}

export function bodyOf({ experiment, dropped, policy, decisions, reports }: UploadBatch): string {
  const head = JSON.stringify({ experiment, dropped, sent_at: Date.now() }).slice(0, -1);
  return `${head},"policy":${policy ?? "null"},"decisions":[${decisions.join()}],"reports":[${reports.join()}]}`;
}

const empty = (experiment: string): UploadBatch => ({
  experiment,
  decisions: [],
  reports: [],
  size: 0,
});

export class Outbox {
  /** The oldest first. */
  readonly batches = new Set<UploadBatch>();
  readonly #open = new Map<string, UploadBatch>();
  readonly #dropped = new Map<string, number>();
  readonly #limit: number;
  #size = 0;

  constructor(limit: number) {
    this.#limit = limit;
  }

  get hasDrops(): boolean {
    return this.#dropped.size > 0;
  }

  get isEmpty(): boolean {
    return !this.batches.size && !this.#dropped.size;
  }

  /**
   * Returns false if the outbox is full and the decision is dropped. Dropping it now, before its
   * outcome is known, cannot bias the results.
   */
  addDecision(experiment: string, policy: string, item: string): boolean {
    const isKept = this.#size < this.#limit;
    if (isKept) this.#withRoom(experiment, item.length, policy).decisions.push(item);
    else this.#drop(experiment, 1);
    return isKept;
  }

  /** Feedback has a higher limit, so that the decisions that were kept get their outcomes. */
  addReport(experiment: string, item: string): void {
    if (this.#size >= ROOM_FOR_REPORTS * this.#limit) {
      throw new UnavailableError("too many reports wait to be uploaded", "buffer_full");
    }
    this.#withRoom(experiment, item.length).reports.push(item);
  }

  /** Takes over an earlier page's batch. Its items are merged, so that each policy is kept once. */
  adopt(batch: UploadBatch): void {
    const { experiment, policy, decisions, reports, dropped } = batch;
    if (dropped) this.batches.add(batch);
    for (const item of decisions)
      this.#withRoom(experiment, item.length, policy).decisions.push(item);
    for (const item of reports) this.#withRoom(experiment, item.length).reports.push(item);
  }

  /**
   * The batches to send. Unless `isLast`, an experiment has at most one notice of dropped decisions
   * waiting, since they would pile up during an outage.
   */
  waiting(isLast = false): UploadBatch[] {
    const noted = [...this.batches].filter((batch) => batch.dropped && !isLast);
    for (const [experiment, decisions] of this.#dropped) {
      if (noted.some((batch) => batch.experiment === experiment)) continue;
      this.batches.add({ ...empty(experiment), dropped: { id: newId(), decisions } });
      this.#dropped.delete(experiment);
    }
    return [...this.batches];
  }

  /** Closes the batch to new items, so that every attempt sends the same ones. */
  seal(batch: UploadBatch): void {
    if (this.#open.get(batch.experiment) === batch) this.#open.delete(batch.experiment);
  }

  /**
   * Removes a batch that was sent, and returns false if it had been removed already. `dropped`
   * counts the decisions that the server refused.
   */
  finish(batch: UploadBatch, dropped: number): boolean {
    if (!this.batches.delete(batch)) return false;
    this.#size -= batch.size + (batch.policy?.length ?? 0);
    if (dropped) this.#drop(batch.experiment, dropped);
    return true;
  }

  #drop(experiment: string, count: number): void {
    this.#dropped.set(experiment, (this.#dropped.get(experiment) ?? 0) + count);
  }

  #withRoom(experiment: string, size: number, policy?: string): UploadBatch {
    if (size > LARGEST_ITEM) {
      const message = `a decision or a report may be at most ${String(LARGEST_ITEM)} characters of JSON`;
      throw new LongarmError(message, "invalid_request");
    }
    let batch = this.#open.get(experiment);
    if (
      !batch ||
      batch.size > FULL_SIZE ||
      batch.decisions.length + batch.reports.length === MOST_ITEMS ||
      (policy && batch.policy && batch.policy !== policy)
    ) {
      this.#open.set(experiment, (batch = empty(experiment)));
      this.batches.add(batch);
    }
    if (policy && !batch.policy) {
      batch.policy = policy;
      this.#size += policy.length;
    }
    batch.size += size;
    this.#size += size;
    return batch;
  }
}

/**
 * Saves a page's policies, subjects and unsent batches, so that the next page can go on with them.
 */

import type { Decision } from "../decision.js";
import { newId } from "../random.js";
import type { KeyValueStorage } from "../storage.js";
import type { Decider } from "./deciding.js";
import type { ServerLink } from "./link.js";
import type { UploadBatch, Outbox } from "./outbox.js";
import { Policy, type Published } from "./policy.js";

const MOST_SUBJECTS = 100;

type Stored = [key: string, decision: Omit<Decision, "expiresAt"> & { expiresAt: string }];

export class Handover {
  readonly #storage: KeyValueStorage;
  readonly #prefix: string;
  readonly #ownKey: string;
  #hasUnsent = false;

  constructor(
    storage: KeyValueStorage,
    url: string,
    private readonly link: ServerLink,
    private readonly outbox: Outbox,
    private readonly deciding: Decider,
  ) {
    this.#storage = storage;
    this.#prefix = `longarm-local ${url} `;
    this.#ownKey = `${this.#prefix}unsent ${newId()}`;
  }

  /**
   * Loads the saved state. This may take the batches of a tab that is still open. Both tabs then
   * send them, and the server counts them once.
   */
  take(): void {
    const { link, outbox } = this;
    this.#guarded(() => {
      for (const name of link.policies.keys()) {
        const stored = this.#read(`${this.#prefix}policy ${name}`) as [Published, string] | null;
        if (stored) link.policies.set(name, new Policy(...stored));
      }
      this.deciding.ofSubject = this.#subjects();
      const keys = Array.from({ length: this.#storage.length }, (_, at) => this.#storage.key(at));
      for (const key of keys) {
        if (!key?.startsWith(`${this.#prefix}unsent `)) continue;
        const batches = (this.#read(key) ?? []) as UploadBatch[];
        // Leave another experiment's batches alone, since they may need another key.
        if (!batches.every((batch) => link.policies.has(batch.experiment))) continue;
        for (const batch of batches) outbox.adopt(batch);
        this.#storage.removeItem(key);
        this.#hasUnsent = true;
      }
    });
    this.update();
  }

  leave(): void {
    this.#hasUnsent = true;
    this.update(true);
    this.#guarded(() => {
      const subjects = new Map([...this.#subjects(), ...this.deciding.ofSubject]);
      this.#write(`${this.#prefix}subjects`, [...subjects].slice(-MOST_SUBJECTS));
      for (const [name, policy] of this.link.policies) {
        const key = `${this.#prefix}policy ${name}`;
        if (policy instanceof Policy) this.#write(key, [policy.published, policy.etag]);
        else this.#storage.removeItem(key);
      }
    });
  }

  /** Makes the saved batches match those that are still unsent. */
  update(isLast = false): void {
    if (!this.#hasUnsent) return;
    this.#guarded(() => {
      const batches = this.outbox.waiting(isLast);
      this.#hasUnsent = batches.length > 0;
      if (this.#hasUnsent) this.#write(this.#ownKey, batches);
      else this.#storage.removeItem(this.#ownKey);
    });
  }

  #subjects(): Map<string, Decision> {
    const stored = (this.#read(`${this.#prefix}subjects`) ?? []) as Stored[];
    const all = stored.map(
      ([key, one]) => [key, { ...one, expiresAt: new Date(one.expiresAt) }] as const,
    );
    return new Map(all.filter(([, one]) => one.expiresAt.getTime() > Date.now()));
  }

  #read(key: string): unknown {
    return JSON.parse(this.#storage.getItem(key) ?? "null");
  }

  #write(key: string, value: unknown): void {
    this.#storage.setItem(key, JSON.stringify(value));
  }

  #guarded(work: () => void): void {
    try {
      work();
    } catch (error) {
      console.warn(`Longarm: the storage cannot be used: ${String(error)}`);
    }
  }
}

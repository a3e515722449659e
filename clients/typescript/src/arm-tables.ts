/** The tables from which a device draws its arms, where the context is private. */

import { experimentPath } from "./client.js";
import type { Connection } from "./connection.js";
import type { Privacy } from "./decision.js";
import { LongarmError, PrivacyError, UnavailableError, unreadable } from "./errors.js";
import { checkPrivacy } from "./noise.js";
import type { Shelf } from "./storage.js";

const PAUSE_WITHOUT_A_TABLE_MS = 1000;

export interface ArmTable {
  version: string;
  privacy: Privacy;
  /** The last key's value changes fastest from cell to cell. */
  keys: string[];
  objective: "reward" | "loss";
  window_seconds: number;
  arms: string[];
  payloads: unknown[];
  /** For each cell and arm. An arm's probability is its share of its cell's total. */
  weights: number[][];
  subset_size: number;
}

/** After an experiment's first `act`, its fetches follow the clock alone. */
export class ArmTables {
  readonly #latest = new Map<string, Promise<ArmTable>>();
  readonly #timers = new Map<string, ReturnType<typeof setTimeout>>();
  #closed = false;

  constructor(
    private readonly connection: Connection,
    private readonly shelf: Shelf,
    private readonly privacy: Privacy,
    private readonly refreshMs: number,
  ) {}

  /** Only the first call for an experiment waits for the server. */
  get(experiment: string): Promise<ArmTable> {
    const table = this.#latest.get(experiment) ?? this.#fetch(experiment);
    this.#latest.set(experiment, table);
    return table;
  }

  /** The latest table in the storage. It sends nothing. */
  stored(experiment: string): ArmTable | undefined {
    try {
      return this.#checked(this.shelf.get(this.#key(experiment)));
    } catch {
      return undefined;
    }
  }

  close(): void {
    this.#closed = true;
    this.#timers.forEach(clearTimeout);
  }

  /** In an outage the table before stays. Any other refusal ends its use. */
  async #fetch(experiment: string, before?: ArmTable): Promise<ArmTable> {
    let table;
    try {
      const path = `${experimentPath(experiment)}/private-policy`;
      table = this.#checked(await this.connection.call("GET", path));
      this.#keep(experiment, table);
    } catch (error) {
      if (!(error instanceof UnavailableError)) {
        await Promise.resolve(); // `get` must have stored this promise before it can be forgotten
        this.#latest.delete(experiment);
        this.#keep(experiment, null);
        const { code, message } = error as LongarmError;
        throw code === "not_local" ? new PrivacyError(message, "privacy_mismatch") : error;
      }
      table = before ?? this.stored(experiment);
      if (!table) {
        this.#fetchLater(experiment);
        throw error;
      }
    }
    this.#fetchLater(experiment, table);
    return table;
  }

  #fetchLater(experiment: string, before?: ArmTable): void {
    if (this.#closed) return;
    const refresh = () => {
      this.#fetch(experiment, before).then(
        (table) => this.#latest.set(experiment, Promise.resolve(table)),
        () => undefined, // the next `act` meets the same failure
      );
    };
    const pause = Math.min(this.refreshMs, before ? Infinity : PAUSE_WITHOUT_A_TABLE_MS);
    const timer = setTimeout(refresh, pause);
    (timer as unknown as { unref?: () => void }).unref?.(); // it must not keep Node.js running
    this.#timers.set(experiment, timer);
  }

  #keep(experiment: string, table: ArmTable | null): void {
    try {
      this.shelf.set(this.#key(experiment), table);
    } catch {
      // Without a storage, only a page that loads during an outage lacks a table.
    }
  }

  #key(experiment: string): string {
    return `table:${this.connection.url} ${experiment}`;
  }

  /**
   * All of a table is checked as it arrives. If a flaw in one row could make `act` fail, a server
   * could tell by the missing report that a device was in that cell.
   */
  #checked(published: unknown): ArmTable {
    const table = (published ?? {}) as ArmTable;
    const { keys, arms, payloads, weights, subset_size: size, window_seconds: seconds } = table;
    if (![keys, arms, payloads, weights].every(Array.isArray)) throw unreadable();
    checkPrivacy(this.privacy, table.privacy);
    const declared = Object.entries(this.privacy.context ?? {});
    const isRow = (row: number[]) =>
      Array.isArray(row) &&
      row.length === arms.length &&
      row.every((weight) => weight === (weight & 255)) &&
      row.some(Boolean);
    const isSound =
      [table.version, ...arms].every((text) => typeof text === "string") &&
      keys.length === declared.length &&
      declared.every(([key]) => keys.includes(key)) &&
      weights.length === declared.reduce((cells, [, values]) => cells * values.length, 1) &&
      weights.every(isRow) &&
      Number.isInteger(size) &&
      size > 0 &&
      size < 2 * weights.length * arms.length &&
      seconds > 0 &&
      seconds < 1e9;
    if (!isSound) throw unreadable();
    return table;
  }
}

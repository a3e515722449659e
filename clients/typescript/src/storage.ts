import { PrivacyError } from "./errors.js";
import { newId } from "./random.js";

/** The part of `localStorage` that is used. */
export interface KeyValueStorage {
  readonly length: number;
  key(index: number): string | null;
  getItem(key: string): string | null;
  setItem(key: string, value: string): void;
  removeItem(key: string): void;
}

const PREFIX = "longarm:";

/** Stores JSON values under our prefix. Each has its own key, so tabs do not overwrite others'. */
export class Shelf {
  readonly #storage: KeyValueStorage | undefined;

  constructor(storage?: KeyValueStorage) {
    this.#storage = storage;
  }

  get(key: string): unknown {
    return this.#use((storage): unknown => JSON.parse(storage.getItem(PREFIX + key) ?? "null"));
  }

  set(key: string, value: unknown): void {
    this.#use((storage) => {
      if (value === null) storage.removeItem(PREFIX + key);
      else storage.setItem(PREFIX + key, JSON.stringify(value));
    });
  }

  keys(start: string): string[] {
    return this.#use((storage) =>
      Array.from({ length: storage.length }, (_, index) => storage.key(index) ?? "")
        .filter((key) => key.startsWith(PREFIX + start))
        .map((key) => key.slice(PREFIX.length)),
    );
  }

  #use<Result>(work: (storage: KeyValueStorage) => Result): Result {
    try {
      return work(this.#storage ?? localStorage);
    } catch {
      const message = "localStorage is missing, blocked or full; give a `storage` that works";
      throw new PrivacyError(message, "store_unusable");
    }
  }
}

let unsavedVisitor: string | undefined;
let warned = false;

/**
 * A random `subject` that this browser keeps. If storage is blocked, the id lasts for this page. On
 * a server with no `localStorage`, each call returns a new id, since all visitors would otherwise
 * count as one.
 */
export function visitorId(): string {
  if (typeof document === "undefined" && !warned) {
    warned = true;
    console.warn("Longarm: visitorId() is for browsers; a server must give each visitor's own id");
  }
  const shelf = new Shelf();
  try {
    if (shelf.get("visitor") === null) shelf.set("visitor", newId());
    return shelf.get("visitor") as string;
  } catch {
    return typeof window === "undefined" ? newId() : (unsavedVisitor ??= newId());
  }
}

/** Converts an application's own values to the JSON that the server takes. */

import { LongarmError } from "./errors.js";

export type Json = Record<string, unknown>;

/** An id is sent as text, so 42 and "42" are the same. */
export type Id = string | number | bigint;

export const LARGEST_NUMBER = 1e15;

/**
 * Turns an integer id into text, and an empty id, as from a missing cookie, into undefined. Any
 * other value is left for the server to check.
 */
export function asText(id: Id | undefined): string | undefined {
  if (typeof id === "bigint" || Number.isInteger(id)) return String(id);
  return id === "" ? undefined : (id as string | undefined);
}

/** A 64-bit integer that is too large for a quantity is an id, and so becomes text. */
export function asContext(context: object | undefined): object | undefined {
  const idsAsText = (_: string, value: unknown) => {
    const size = typeof value === "number" ? Math.abs(value) : 0;
    return size > LARGEST_NUMBER && size <= 2 ** 64 ? String(value) : value;
  };
  return context && (JSON.parse(encode(context), idsAsText) as object);
}

export function encode(json: unknown): string {
  return JSON.stringify(json, (name, value: unknown) => {
    // JSON.stringify would quietly write null.
    if (typeof value === "number" && !Number.isFinite(value)) {
      throw new LongarmError(`\`${name}\` is not a finite number`, "invalid_request");
    }
    return typeof value === "bigint" ? String(value) : value;
  });
}

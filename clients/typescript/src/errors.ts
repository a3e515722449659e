/** `code` is stable and meant for programs. `status` is undefined where no server answered. */
export class LongarmError extends Error {
  override name = "LongarmError";

  constructor(
    message: string,
    readonly code: string,
    readonly status?: number,
    readonly retryAfterMs = 0,
  ) {
    super(message);
  }
}

/** The service gave no usable answer in time. The request may still have been applied. */
export class UnavailableError extends LongarmError {
  override name = "UnavailableError";
}

/** The call would have broken the privacy guarantee, so nothing was sent. */
export class PrivacyError extends LongarmError {
  override name = "PrivacyError";
}

/** The error for the server's problem document. An error page from a proxy counts as an outage. */
export function refusal(problem: unknown, retryAfterMs?: number): LongarmError {
  const { status, code, detail } = (problem ?? {}) as Record<string, unknown>;
  if (typeof status !== "number" || typeof code !== "string" || typeof detail !== "string") {
    return unreadable(retryAfterMs);
  }
  const kind = status >= 500 || status === 408 || status === 429 ? UnavailableError : LongarmError;
  return new kind(detail, code, status, retryAfterMs);
}

export function unreadable(retryAfterMs?: number): UnavailableError {
  const message = "the server did not answer as Longarm does";
  return new UnavailableError(message, "unexpected_answer", undefined, retryAfterMs);
}

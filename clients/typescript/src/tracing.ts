// Support for OpenTelemetry, if the application has registered it. Its API is reached through the
// global object that it registers, so this package does not depend on it.

import type { Decision } from "./decision.js";

interface Span {
  addEvent(name: string, attributes: object): unknown;
  spanContext(): {
    traceId: string;
    spanId: string;
    traceFlags: number;
    traceState?: { serialize(): string };
  };
}

interface Api {
  context?: { active(): { getValue(key: symbol): Span | undefined } };
}

/**
 * Defined when the single files for pages are built, so that the bundler drops the tracing code.
 */
declare const UNTRACED: true | undefined;

export function currentSpan(): Span | undefined {
  if (typeof UNTRACED !== "undefined") return undefined;
  const api = (globalThis as Record<symbol, Api | undefined>)[Symbol.for("opentelemetry.js.api.1")];
  return api?.context?.active().getValue(Symbol.for("OpenTelemetry Context Key SPAN"));
}

/**
 * Adds the decision to the span, following the conventions for feature flags. `failure` is the code
 * of the error that led to a fallback.
 */
export function record(
  span: Span | undefined,
  experiment: string,
  decision: Decision,
  failure?: string,
): Decision {
  if (typeof UNTRACED === "undefined") {
    span?.addEvent("feature_flag.evaluation", {
      "feature_flag.key": experiment,
      "feature_flag.provider.name": "longarm",
      "feature_flag.result.variant": decision.arm,
      "feature_flag.result.reason": failure ? "error" : "split",
      ...(failure
        ? { "error.type": failure }
        : { "longarm.probability": decision.probability, "longarm.holdout": decision.holdout }),
    });
  }
  return decision;
}

/** Sets the W3C trace headers. Baggage is left out, since it may be private. */
export function passTrace(headers: Headers): void {
  if (typeof UNTRACED !== "undefined") return;
  const { traceId, spanId, traceFlags, traceState } = currentSpan()?.spanContext() ?? {};
  if (!traceId || !spanId || !/[^0]/.test(traceId)) return;
  headers.set("traceparent", `00-${traceId}-${spanId}-0${((traceFlags ?? 0) & 15).toString(16)}`);
  const state = traceState?.serialize();
  if (state) headers.set("tracestate", state);
}

// OpenTelemetry, where the application has registered it. It is reached through the global by which
// copies of its API find each other, so this package does not depend on it.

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

/** The single files for pages are built with it, and so without this code, which keeps them small. */
declare const UNTRACED: true | undefined;

export function currentSpan(): Span | undefined {
  if (typeof UNTRACED !== "undefined") return undefined;
  const api = (globalThis as Record<symbol, Api | undefined>)[Symbol.for("opentelemetry.js.api.1")];
  return api?.context?.active().getValue(Symbol.for("OpenTelemetry Context Key SPAN"));
}

/** By the conventions for feature flags. `failure` is the code of what led to a fallback. */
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

/** W3C's headers for the current span. Baggage is left out, since it may hold anything. */
export function passTrace(headers: Headers): void {
  if (typeof UNTRACED !== "undefined") return;
  const { traceId, spanId, traceFlags, traceState } = currentSpan()?.spanContext() ?? {};
  if (!traceId || !spanId || !/[^0]/.test(traceId)) return;
  headers.set("traceparent", `00-${traceId}-${spanId}-0${((traceFlags ?? 0) & 15).toString(16)}`);
  const state = traceState?.serialize();
  if (state) headers.set("tracestate", state);
}

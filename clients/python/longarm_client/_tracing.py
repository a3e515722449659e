"""Support for OpenTelemetry, if the application has imported it. The SDK never loads it."""

from importlib import import_module
from sys import modules

from longarm_client._decision import Decision


def record(experiment: str, decision: Decision, failure: str | None = None) -> Decision:
    """Adds the decision to the current span, following the conventions for feature flags.

    `failure` is the code of the error that led to a fallback.
    """
    # A module that another thread is still importing may lack the function.
    current_span = getattr(modules.get("opentelemetry.trace"), "get_current_span", None)
    if current_span and (span := current_span()).is_recording():
        attributes: dict[str, object] = {
            "feature_flag.key": experiment,
            "feature_flag.provider.name": "longarm",
            "feature_flag.result.variant": decision.arm,
            "feature_flag.result.reason": "error" if failure else "split",
        }
        if failure:
            attributes["error.type"] = failure
        else:
            attributes["longarm.probability"] = decision.probability
            attributes["longarm.holdout"] = decision.holdout
        span.add_event("feature_flag.evaluation", attributes)
    return decision


def is_loaded() -> bool:
    return "opentelemetry.trace" in modules


def trace_headers() -> dict[str, str]:
    """The W3C trace headers for the current span. Baggage is left out, since it may be private."""
    headers: dict[str, str] = {}
    if is_loaded():
        propagation = import_module("opentelemetry.trace.propagation.tracecontext")
        propagation.TraceContextTextMapPropagator().inject(headers)
    return headers

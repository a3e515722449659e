"""OpenTelemetry, with its real SDK."""

import subprocess
import sys

import pytest
from opentelemetry import baggage, context
from opentelemetry.sdk.trace import TracerProvider

from longarm_client import LocalClient
from tests.client.wire import problem

FLAG = {"feature_flag.key": "banner", "feature_flag.provider.name": "longarm"}


@pytest.fixture
def span():
    token = context.attach(baggage.set_baggage("user", "ann"))
    with (
        TracerProvider(shutdown_on_exit=False).get_tracer("test").start_as_current_span("a") as one
    ):
        yield one
    context.detach(token)


def test_a_decision_is_an_event_of_the_current_span_whose_trace_is_passed_on(span, connect, wire):
    client = connect(wire.url, retries=0)
    client.feedback(client.act("banner", subject="ann"), reward=1)
    wire.mishaps.append(problem(503, "busy"))
    client.act_batch([{"experiment": "banner", "fallback": "plain"}])

    assert {event.name for event in span.events} == {"feature_flag.evaluation"}
    assert [dict(event.attributes) for event in span.events] == [
        FLAG
        | {"feature_flag.result.variant": "bold", "feature_flag.result.reason": "split"}
        | {"longarm.probability": 0.5, "longarm.holdout": False},
        FLAG
        | {"feature_flag.result.variant": "plain", "feature_flag.result.reason": "error"}
        | {"error.type": "busy"},
    ]
    ids = span.get_span_context()
    parent = f"00-{ids.trace_id:032x}-{ids.span_id:016x}-{ids.trace_flags:02x}"
    assert [seen.headers["traceparent"] for seen in wire.seen] == [parent] * 3
    assert not any("baggage" in seen.headers for seen in wire.seen)


def test_a_local_decision_is_recorded(span, sqlite_api):
    name = sqlite_api.create()
    with LocalClient(sqlite_api.url, experiments=[name]) as client:
        decision = client.act(name)
    [event] = span.events
    assert event.attributes["feature_flag.result.variant"] == decision.arm


def test_a_private_client_leaves_no_trace(span, connect, wire):
    privacy = {"epsilon": 1.0, "low": 0.0, "high": 1.0, "mechanism": "laplace"}
    wire.decision = {"privacy": privacy, "objective": "reward"}
    client = connect(wire.url, **privacy)
    client.feedback(client.act("banner"), reward=1)
    assert ["traceparent" in seen.headers for seen in wire.seen] == [False, False]
    assert not span.events


def test_an_application_without_it_never_loads_it(wire):
    program = (
        f"import sys, longarm_client; longarm_client.Client({wire.url!r}).act('banner');"
        "assert not any(name.startswith('opentelemetry') for name in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
    assert "traceparent" not in wire.seen[0].headers

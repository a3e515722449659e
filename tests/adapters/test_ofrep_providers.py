"""OpenFeature's own providers, with nothing changed but the address and the key."""

import pytest
from openfeature import api as openfeature
from openfeature.contrib.provider.ofrep import OFREPProvider
from openfeature.evaluation_context import EvaluationContext
from openfeature.exception import ErrorCode

from tests.adapters import tastes

pytestmark = pytest.mark.thorough

VISITOR = EvaluationContext("visitor", {"country": "DE"})


@pytest.fixture
def flags(admin_api, make_key):
    headers = {"Authorization": f"Bearer {make_key()}"}
    provider = OFREPProvider(admin_api.url, headers_factory=lambda: headers, timeout=30)
    openfeature.set_provider_and_wait(provider)
    with provider.session:
        yield openfeature.get_client()
    openfeature.shutdown()


@pytest.mark.parametrize(
    ("kind", "payload", "default", "value"),
    [
        ("string", None, "", "arm"),
        ("string", "", "default", ""),
        ("boolean", False, True, False),
        ("integer", 0, 1, 0),
        ("float", 2.0, 1.0, 2.0),
        ("object", {"colour": "red"}, {}, {"colour": "red"}),
    ],
)
def test_the_value_is_the_payload_or_the_name(admin_api, flags, kind, payload, default, value):
    name = admin_api.create(arms=[{"name": "arm", "payload": payload}])
    details = getattr(flags, f"get_{kind}_details")(name, default, VISITOR)
    assert (details.value, details.variant, details.reason) == (value, "arm", "SPLIT")


def test_a_visitor_keeps_one_decision_which_takes_feedback(admin_api, flags):
    name = admin_api.create()
    first, again = (flags.get_string_details(name, "", VISITOR) for _ in range(2))
    assert first == again
    assert admin_api.feedback(first.flag_metadata, reward=2) == "accepted"

    [row] = admin_api.log(name)
    assert (row["subject"], row["context"]) == ("visitor", {"country": "DE"})
    assert (row["arm"], row["probability"]) == (first.variant, first.flag_metadata["probability"])


def test_a_refusal_gives_the_default_and_its_error_code(admin_api, flags):
    name = admin_api.create()
    for flag, context, code in (
        ("missing", VISITOR, ErrorCode.FLAG_NOT_FOUND),
        (name, None, ErrorCode.TARGETING_KEY_MISSING),
        (name, EvaluationContext("visitor", {"x": 1e300}), ErrorCode.INVALID_CONTEXT),
        (admin_api.create(arms=[]), VISITOR, ErrorCode.GENERAL),
    ):
        details = flags.get_string_details(flag, "default", context)
        assert (details.value, details.error_code) == ("default", code)


def test_learns_a_choice_that_depends_on_context(admin_api, flags):
    name = admin_api.create(arms=tastes.DRINKS, **tastes.SETTINGS)

    def serve(visitor, weather):
        drink = flags.get_string_details(name, "", EvaluationContext(visitor, {"weather": weather}))
        return drink.value, lambda reward: admin_api.feedback(drink.flag_metadata, reward=reward)

    assert tastes.share_suited(serve) > 0.75


def test_the_browser_provider_counts_only_the_flag_that_is_read(admin_api, make_key, run_node):
    read, unread = admin_api.create(), admin_api.create()
    key = make_key(read, unread, role="client")
    details = run_node("openfeature.js", admin_api.url, key, read)

    [row] = admin_api.log(read)
    assert (details["value"], details["reason"]) == (row["arm"], "SPLIT")
    assert [admin_api.report(name)["decisions"] for name in (read, unread)] == [1, 0]

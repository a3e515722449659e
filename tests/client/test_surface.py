import inspect
import pickle
import pydoc
import subprocess
import sys
from datetime import UTC, datetime

import pytest

import longarm_client
from longarm_client import AsyncClient, AsyncPrivateClient, Client, NotFoundError, PrivateClient
from longarm_client._decision import from_answer

DECIDING = {"act", "act_batch", "feedback", "feedback_batch"}


def public(thing):
    return {name for name in dir(thing) if not name.startswith("_")}


def test_the_package_exports_this_and_no_more():
    errors = ["Access", "Conflict", "InvalidRequest", "Longarm", "NotFound", "Privacy"]
    errors += ["Unavailable", "WindowClosed"]
    expected = {"AsyncClient", "AsyncPrivateClient", "Client", "Decision", "PrivateClient"}
    expected |= {"LocalClient", *(f"{name}Error" for name in errors)}
    assert public(longarm_client) - {"types"} == set(longarm_client.__all__) == expected


@pytest.mark.parametrize(
    ("blocking", "awaited"), [(Client, AsyncClient), (PrivateClient, AsyncPrivateClient)]
)
def test_the_async_client_has_the_same_methods_and_each_is_awaited(blocking, awaited):
    assert public(blocking) - {"close"} == public(awaited) - {"aclose"}
    for name in public(awaited):
        method = inspect.unwrap(getattr(awaited, name))
        assert inspect.iscoroutinefunction(method) or inspect.isasyncgenfunction(method), name


def test_every_released_type_name_can_still_be_imported():
    """Most of them follow the names of the service's models. `scripts/sdk_schema.py` maps them."""
    released = """
        ArmReport ArmResult ArmSettings ArmStatus ArmValue Arms Caution Change ChangedExperiment
        ContextKey Erased Evaluation Experiment ExportFormat FeedbackSettings Goal GroupMean History
        HoldoutSettings Id ImportedRow Interval Job Key LearnerSettings Lift Limit LimitUse
        MetricArm MetricReport MetricResult MetricSettings NewKey Objective OutcomeBucket
        PolicyValue Position PrivacySettings PrivateStatus RecentLift Report Role Segment Settings
        SettingsPatch Shadow SizeClass StartedImport Status TrackStatus TrafficBucket Verdict
    """
    assert set(released.split()) - public(longarm_client.types) == set()


def test_the_types_name_every_field_that_the_server_sends(sqlite_api):
    name, types = sqlite_api.create(), longarm_client.types
    with Client(sqlite_api.url) as client:
        assert client.get_experiment(name).keys() == types.Experiment.__required_keys__
        assert client.report(name).keys() == types.Report.__required_keys__
        assert client.history(name).keys() == types.History.__required_keys__


def test_help_shows_the_true_signature():
    assert inspect.signature(Client.act).return_annotation is longarm_client.Decision
    assert "distribution: bool = False" in pydoc.render_doc(Client.act, renderer=pydoc.plaintext)


def test_a_private_client_has_no_way_to_send_a_body_of_ones_own():
    expected = DECIDING | {"recall"}
    assert public(PrivateClient) - {"close"} == public(AsyncPrivateClient) - {"aclose"} == expected


def test_importing_it_loads_nothing_of_the_service():
    code = "import sys, longarm_client; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"longarm", "numpy", "fastapi", "pydantic"} & set(loaded)


def test_its_pure_parts_load_no_http_library():
    code = "import sys, longarm_client._bodies, longarm_client._local.policy; print(*sys.modules)"
    assert "httpx" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()


def test_a_decision_from_an_answer_is_like_one_from_the_constructor():
    now = datetime.now(UTC)
    fields = {"arm": "a", "decision_id": "d", "payload": {"n": 1}, "probability": 0.5}
    made = from_answer(fields | {"expires_at": now.isoformat()})
    built = longarm_client.Decision(**fields, expires_at=now)
    assert (vars(made), hash(made)) == (vars(built), hash(built))
    assert pickle.loads(pickle.dumps(made)) == built


def test_an_error_survives_a_trip_between_processes():
    error = pickle.loads(pickle.dumps(NotFoundError("no such thing", "gone", 404)))
    assert (str(error), error.code, error.status) == ("no such thing", "gone", 404)

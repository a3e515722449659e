"""Today's private clients honour what a release's stored. A lost store would break privacy."""

import json
import sqlite3
from contextlib import closing

import pytest

from longarm_client import PrivacyError, PrivateClient
from tests.compatibility import database, typescript
from tests.compatibility.record import private_context
from tests.compatibility.record.sdk_stores import DUE_SECONDS, PRIVACY, SERVER
from tests.compatibility.releases import ADMIN_KEY, every_release
from tests.support.api import eventually, serving
from tests.support.clock import Clock

_TYPESCRIPT = """
const client = new sdk.PrivateClient(given.url, { ...given.privacy, key: given.key, budget: 1 });
const scheduled = client.recall("typescript-store", "scheduled");
const sealed = await client.act("typescript-store", { subject: "sealed" });
const resent = await client.feedback(sealed, { reward: 0 });
const overspent = await client.act("python-store", { subject: "sealed" }).catch((e) => e.code);
const waits = () => Object.values(items).some((item) => item.includes('"due"'));
for (let tries = 0; waits() && tries < 1000; tries++) await new Promise((go) => setTimeout(go, 20));
client.close();
const ids = { sealed: sealed.decisionId, scheduled: scheduled?.decisionId };
return { ...ids, visitor: sdk.visitorId(), resent, overspent };
"""

_RECALLING = """
const client = new sdk.PrivateClient(given.url, { ...given.privacy, key: given.key });
const { decisionId, arm, payload } = client.recall(given.name, "scheduled");
const waits = () => Object.values(items).some((item) => item.includes('"due"'));
for (let tries = 0; waits() && tries < 1000; tries++) await new Promise((go) => setTimeout(go, 20));
client.close();
return [decisionId, arm, payload];
"""

WITH_A_PRIVATE_CONTEXT = pytest.mark.parametrize(
    "release",
    [
        pytest.param(one, id=one.folder.name)
        for one in every_release()
        if (one.folder / "context_stores.json").exists()
    ],
    indirect=True,
)

pytestmark = pytest.mark.thorough


@pytest.fixture(scope="module")
def clock(release, tmp_path_factory):
    return Clock(tmp_path_factory.mktemp("clock"), release.facts["stopped_at"] + DUE_SECONDS)


@pytest.fixture(scope="module")
def api(release, clock, tmp_path_factory):
    url = f"sqlite:///{tmp_path_factory.mktemp('released') / 'longarm.db'}"
    database.load(release, url)
    with serving(url, admin_key=ADMIN_KEY, clock=clock) as api:
        yield api


def read_stores(release, api, file):
    return json.loads(json.dumps(release.read(file)).replace(SERVER, api.url))


@pytest.fixture
def stores(release, api):
    return read_stores(release, api, "sdk_stores.json")


def logged_reward(api, name, decision_id):
    return next(row["reward"] for row in api.log(name) if row["decision_id"] == decision_id)


def test_the_python_sdk_keeps_budgets_and_reports(api, stores, clock, tmp_path, monkeypatch):
    then, name, path = stores["python"], "python-store", tmp_path / "store.db"
    with closing(sqlite3.connect(path)) as store:
        store.executescript("\n".join(then["sql"]))
    monkeypatch.setattr("time.time", clock.time)

    with PrivateClient(api.url, api.key, **PRIVACY, budget=1, store=path) as client:
        assert client.recall(name, "scheduled").decision_id == then["scheduled"]
        sealed = client.act(name, subject="sealed")
        assert sealed.decision_id == then["sealed"]
        assert client.feedback(sealed, reward=0) == "duplicate"
        with pytest.raises(PrivacyError, match="budget"):
            client.act("typescript-store", subject="sealed")
        eventually(lambda: logged_reward(api, name, then["scheduled"]) is not None)
    assert logged_reward(api, name, then["scheduled"]) == then["noised"]


def test_the_typescript_sdk_keeps_budgets_reports_and_the_visitor(api, stores, clock):
    typescript.require_tools()
    then, given = stores["typescript"], {"url": api.url, "key": api.key, "privacy": PRIVACY}
    now = typescript.run(typescript.PACKAGE, _TYPESCRIPT, given, clock, then["items"])
    kept = {field: then[field] for field in ("sealed", "scheduled", "visitor")}
    assert now == kept | {"resent": "duplicate", "overspent": "budget_spent"}
    assert logged_reward(api, "typescript-store", then["scheduled"]) == then["noised"]


def assert_the_scheduled_report_arrives(api, then):
    def symbols():
        rows = api.log(private_context.NAME)
        return [one["learning"]["symbols"] for one in rows if one["decision_id"] == id_]

    id_, *_ = then["decision"]
    assert eventually(symbols) == [then["symbols"]]


@WITH_A_PRIVATE_CONTEXT
def test_the_python_sdk_keeps_a_table_and_its_report(release, api, clock, tmp_path, monkeypatch):
    """`recall` sends nothing, so the payload can only come from the stored table."""
    then, path = read_stores(release, api, "context_stores.json")["python"], tmp_path / "store.db"
    with closing(sqlite3.connect(path)) as store:
        store.executescript("\n".join(then["sql"]))
    monkeypatch.setattr("time.time", clock.time)

    with PrivateClient(api.url, api.key, **private_context.PRIVACY, store=path) as client:
        recalled = client.recall(private_context.NAME, "scheduled")
        assert [recalled.decision_id, recalled.arm, recalled.payload] == then["decision"]
        assert_the_scheduled_report_arrives(api, then)


@WITH_A_PRIVATE_CONTEXT
def test_the_typescript_sdk_keeps_a_table_and_its_report(release, api, clock):
    typescript.require_tools()
    then = read_stores(release, api, "context_stores.json")["typescript"]
    given = {"url": api.url, "key": api.key, "privacy": private_context.PRIVACY}
    given |= {"name": private_context.NAME}
    recalled = typescript.run(typescript.PACKAGE, _RECALLING, given, clock, then["items"])
    assert recalled == then["decision"]
    assert_the_scheduled_report_arrives(api, then)

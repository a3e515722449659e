"""What the private clients keep on a device: a budget, a sealed report and a scheduled one."""

import json
import sqlite3
from contextlib import closing
from unittest.mock import patch

from longarm_client import PrivateClient
from tests.compatibility import typescript

PRIVACY = {"epsilon": 1, "low": 0, "high": 1024}
"""With this range, the outcome that the server logs is the noised integer itself."""

SERVER = "http://recorded.invalid"
"""Stands for the server's address, under which a store files its reports."""

DUE_SECONDS = 600

_TYPESCRIPT = """
const client = new sdk.PrivateClient(given.url, { ...given.privacy, key: given.key, budget: 1 });
const sealed = await client.act("typescript-store", { subject: "sealed" });
await client.feedback(sealed, { reward: 1000 });
const schedule = { subject: "scheduled", reportAfterMs: given.due * 1000, default: 0 };
const scheduled = await client.act("typescript-store", schedule);
await client.feedback(scheduled, { reward: 500 });
client.close();
const visitor = sdk.visitorId();
return { visitor, sealed: sealed.decisionId, scheduled: scheduled.decisionId, items };
"""


def fill(api, clock, package, scratch):
    for name in ("python-store", "typescript-store"):
        api.create(name, privacy=PRIVACY)
    stores = {
        "python": _fill_python(api, clock, scratch / "store.db"),
        "typescript": _fill_typescript(api, clock, package),
    }
    return json.loads(json.dumps(stores).replace(api.url, SERVER))


def _fill_python(api, clock, path):
    with (
        patch("time.time", clock.time),
        PrivateClient(api.url, api.key, **PRIVACY, budget=1, store=path) as client,
    ):
        sealed = client.act("python-store", subject="sealed")
        client.feedback(sealed, reward=1000)
        schedule = {"subject": "scheduled", "report_after": DUE_SECONDS, "default": 0}
        scheduled = client.act("python-store", **schedule)
        client.feedback(scheduled, reward=500)
    with closing(sqlite3.connect(path)) as store:
        [(noised,)] = store.execute("SELECT noised FROM reports WHERE due IS NOT NULL")
        ids = {"sealed": sealed.decision_id, "scheduled": scheduled.decision_id}
        return ids | {"noised": noised, "sql": list(store.iterdump())}


def _fill_typescript(api, clock, package):
    given = {"url": api.url, "key": api.key, "privacy": PRIVACY, "due": DUE_SECONDS}
    store = typescript.run(package, _TYPESCRIPT, given, clock)
    [noised] = [json.loads(item)["noised"] for item in store["items"].values() if '"due"' in item]
    return store | {"noised": noised}

"""An experiment with a private context: its reports, and what each SDK stores on a device."""

import json
import random
import re
import sqlite3
from contextlib import closing
from unittest.mock import patch

from longarm_client import PrivateClient
from tests.compatibility import typescript
from tests.compatibility.record.sdk_stores import DUE_SECONDS, SERVER

TOPIC = "private context"

NAME = "private-context"
DECLARED = {"age": ["young", "old"], "smokes": ["yes", "no"]}
PRIVACY = {"epsilon": 2, "low": 0, "high": 1, "context": DECLARED}
PATIENT = {"age": "old", "smokes": "no"}

_ARMS = [{"name": name, "payload": f"the {name} text"} for name in ("gentle", "strict")]
_SYMBOLS = 4 * 2 * 2
"""A report has one for each cell, arm and bit of the outcome."""

_TYPESCRIPT = """
const client = new sdk.PrivateClient(given.url, { ...given.privacy, key: given.key });
const schedule = { subject: "scheduled", reportAfterMs: given.due * 1000, default: 0 };
const decision = await client.act(given.name, { context: given.context, ...schedule });
await client.feedback(decision, { reward: 1 });
client.close();
return { decision: [decision.decisionId, decision.arm, decision.payload], items };
"""


def fill_server(api):
    feedback = {"window_seconds": 86_400}
    api.create(NAME, arms=_ARMS, learner={"kind": "auto"}, privacy=PRIVACY, feedback=feedback)
    table, draw = api.ok("GET", f"/experiments/{NAME}/private-policy"), random.Random(4)
    reports = []
    for _ in range(301):
        subset = draw.sample(range(_SYMBOLS), table["subset_size"])
        symbols = "".join("01"[at in subset] for at in range(_SYMBOLS))
        report = {"report_id": f"private-{draw.randbytes(16).hex()}", "symbols": symbols}
        reports.append(report | {"experiment": NAME, "version": table["version"]})
    assert api.batch("/private-report", reports[1:]) == [{"status": "accepted"}] * 300
    return {"unsent report": reports[0], "sent report": reports[1]}


def ask(interview, known):
    for report in ("sent report", "unsent report"):
        interview.post(TOPIC, "/private-report", known[report])
    interview.get(TOPIC, f"/experiments/{NAME}/report")


def fill_stores(api, package, scratch):
    """Each store gets the table of arms and one scheduled report."""
    given = {"url": api.url, "key": api.key, "privacy": PRIVACY, "due": DUE_SECONDS}
    given |= {"name": NAME, "context": PATIENT}
    stores = {
        "python": _fill_python(api, scratch / "context-store.db"),
        "typescript": typescript.run(package, _TYPESCRIPT, given, api.clock),
    }
    for store in stores.values():
        [store["symbols"]] = re.findall(rf"symbols\W+([01]{{{_SYMBOLS}}})", json.dumps(store))
    return json.loads(json.dumps(stores).replace(api.url, SERVER))


def _fill_python(api, path):
    with (
        patch("time.time", api.clock.time),
        PrivateClient(api.url, api.key, **PRIVACY, store=path) as client,
    ):
        schedule = {"subject": "scheduled", "report_after": DUE_SECONDS, "default": 0}
        decision = client.act(NAME, context=PATIENT, **schedule)
        client.feedback(decision, reward=1)
    with closing(sqlite3.connect(path)) as store:
        shown = [decision.decision_id, decision.arm, decision.payload]
        return {"decision": shown, "sql": list(store.iterdump())}

"""One visit to every feature that stores something, for tests of how the database is used."""

from datetime import UTC, datetime

from sqlalchemy import select

from longarm.database import tables
from tests.history.test_rebuilds import import_rows
from tests.local_decisions.uploads import made, policy_of, upload
from tests.support.api import eventually, serving
from tests.support.clock import Clock
from tests.support.stored import query, trust_the_clock

SHOP = {"feedback": {"combine": "sum"}, "metrics": {"cost": {"better": "lower"}}}


def use_every_table(url, folder):
    clock = Clock(folder)
    with serving(url, clock=clock) as api:
        names = [api.create(**SHOP) for _ in range(2)]
        api.batch("/act", [{"experiment": name} for name in names])
        for name in names:
            decide(api, name)
            decide_locally(api, name)
        read(api, names[0])
        rewrite(api, names[0])
        api.change(names[1], retention_seconds=60)
        api.ok("POST", f"/experiments/{names[0]}/reset")
        api.ok("DELETE", f"/experiments/{names[0]}")
    # The windows end, and retention and the sweeps delete the rest.
    clock.move(3 * 86_400)
    trust_the_clock(url)
    with serving(url, clock=clock) as api:
        eventually(lambda: api.log(names[1]) == [])
        for table in (tables.held_reports, tables.discarded_logs):
            eventually(lambda table=table: is_empty(url, table))


def is_empty(url, table):
    def rows(transaction):
        own = (select(table).where(table.c.experiment_id == id_) for id_ in (1, 2))
        return [row for query in own for row in transaction.connection.execute(query)]

    return not query(url, rows)


def decide(api, name):
    api.play(name, 20, lambda _: {"reward": 1, "metrics": {"cost": 2}}, batch=10)
    for _ in range(2):
        api.act(name, request_id="large", subject="guest", context={"text": "long " * 1_000})
    api.act(name, subject="ann", previous_subject="guest")
    order = {"experiment": name, "subject": "ann", "feedback_id": "order", "reward": 5}
    for report in (order, order, order | {"feedback_id": "refund", "adjusts": "order"}):
        api.ok("POST", "/feedback", report)
    for request_id in ("shown", "unshown"):
        api.act(name, request_id=request_id, deferred=True, arms=["a", "own"])
    api.ok("POST", "/activate", {"experiment": name, "request_id": "shown"})
    api.ok("POST", "/withdraw", {"requests": [{"experiment": name, "request_id": "unshown"}]})


def decide_locally(api, name):
    policy = policy_of(api, name)
    sent, lost = made(policy), made(policy)
    for decision in (sent, lost):
        api.feedback(decision, reward=1)
    assert upload(api, name, policy, [sent], dropped={"id": "d", "decisions": 1}) == ["accepted"]


def read(api, name):
    for path in ("", "/report", "/history", "/changes", "/decisions"):
        api.get(f"/experiments/{name}{path}").raise_for_status()
    for path in ("/experiments", "/metrics", "/readyz", f"/dashboard/{name}/decisions"):
        api.get(path).raise_for_status()


def rewrite(api, name):
    path = f"/experiments/{name}"
    assert import_rows(api, name, [{"arm": "a", "outcome": 1}])["status"] == "done"
    assert api.ok("POST", f"{path}/erase", {"subject": "ann"})["decisions"] > 0
    period = {"start": "2020-01-01T00:00:00Z", "end": datetime.now(UTC).isoformat()}
    by_id = {"decision_ids": [api.act(name)["decision_id"]]}
    for kind, body in ("evaluations", {}), ("rebuild", None), ("void", by_id), ("void", period):
        assert api.finish(name, api.ok("POST", f"{path}/{kind}", body))["status"] == "done"

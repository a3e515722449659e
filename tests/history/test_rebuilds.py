"""Rebuilding, voiding, importing and forgetting."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from types import SimpleNamespace

import pytest
from sqlalchemy import delete, func, select, update

from longarm.common.errors import InvalidRequestError
from longarm.database import tables
from longarm.database.connection import Database
from longarm.experiments.jobs.model import Rebuild
from longarm.experiments.jobs.repository import LEASE
from longarm.history.rebuilds import work
from longarm.history.rebuilds.replay import Replay
from longarm.reports.snapshot import READERS
from longarm.runtime.clock import clock
from longarm.runtime.engine import Engine
from tests.support.api import assert_refused, eventually
from tests.support.stored import (
    as_bytes,
    assert_learner_matches_log,
    execute,
    pass_time,
    query,
    stored_readers,
    stored_snapshot,
)

FTPL = {"kind": "ftpl", "horizon": 2000, "scale": 1}


def start_import(api, name, rows, digest="file"):
    path = f"/experiments/{name}/imports"
    path += f"/{api.ok('POST', path, {'digest': digest})['id']}"
    numbered = [{"row": number, **row} for number, row in enumerate(rows, 2)]
    return path, api.post(f"{path}/rows", json={"rows": numbered})


def import_rows(api, name, rows, digest="file"):
    path, response = start_import(api, name, rows, digest)
    response.raise_for_status()
    return api.finish(name, api.ok("POST", f"{path}/finish", {"rows": len(rows)}))


def id_of(api, name):
    return stored_snapshot(api.database_url, name).experiment.log.experiment_id


def rows_in(api, table, experiment_id):
    count = select(func.count()).where(table.c.experiment_id == experiment_id)
    return query(api.database_url, lambda transaction: transaction.connection.scalar(count))


def test_a_rebuild_of_an_untouched_log_gives_the_stored_state(api):
    name = api.create(learner=FTPL, holdout={"arm": "a", "share": 0.1})
    draw = random.Random(0)
    import_rows(api, name, [{"arm": "a", "outcome": 0.5, "probability": 0.25}] * 10)
    api.change(name, arms=["c"])
    made = api.act_many(name, 600, context={"plan": "pro"})
    draw.shuffle(made)
    api.batch(
        "/feedback",
        [{"decision_id": one["decision_id"], "reward": draw.random()} for one in made[:550]],
    )
    before = stored_readers(api.database_url, name)

    job = api.finish(name, api.ok("POST", f"/experiments/{name}/rebuild"))

    assert (job["status"], job["done"], job["total"]) == ("done", 560, 560)
    assert stored_readers(api.database_url, name) == before


@pytest.mark.thorough
def test_a_rebuild_loses_nothing_that_arrives_meanwhile(api):
    name = api.create(learner=FTPL)
    api.play(name, 2000, lambda arm: {"reward": float(arm == "b")}, batch=1000)
    done, sent = threading.Event(), []

    def keep_playing():
        while not done.is_set() and len(sent) < 1_000:
            sent.extend(api.play(name, 5, lambda _: {"reward": 0.5}, batch=5))

    player = threading.Thread(target=keep_playing)
    player.start()
    try:
        assert api.finish(name, api.ok("POST", f"/experiments/{name}/rebuild"))["status"] == "done"
    finally:
        done.set()
        player.join()
    assert api.report(name)["learned"] == 2000 + len(sent)
    assert_learner_matches_log(api.database_url, name)


def test_voiding_undoes_an_attack_and_its_late_outcomes(api):
    name = api.create(learner={"kind": "thompson"}, seed=1)
    api.play(name, 300, lambda arm: {"reward": float(arm == "b")})
    api.play(name, 50, lambda _: {"reward": 1e15}, arms=["a"])
    straggler = api.act(name, arms=["a"])
    span = {"start": api.log(name)[300]["made_at"], "end": "2999-01-01T00:00:00+01:00"}

    api.finish(name, api.ok("POST", f"/experiments/{name}/void", span))
    api.feedback(straggler, reward=1e15)
    assert api.play(name, 50, lambda arm: {"reward": float(arm == "b")})[0]["arm"] == "b"

    report = api.report(name)
    assert (report["decisions"], report["learned"], report["voided"]) == (401, 350, 51)
    assert [arm["mean"] for arm in report["arms"]] == [0, 1]
    assert [row["voided"] for row in api.log(name)] == [False] * 300 + [True] * 51 + [False] * 50


def test_a_void_needs_times_with_a_zone_and_in_order(sqlite_api):
    path = f"/experiments/{sqlite_api.create()}/void"
    for start in (
        "2020-01-01T00:00:00",
        "2031-01-01T00:00:00Z",
        5,
        "5",
        "0001-01-01T00:00:00+23:00",
    ):
        response = sqlite_api.post(path, json={"start": start, "end": "2021-01-01T00:00:00Z"})
        assert_refused(response, 422, "invalid_request", "start")


def test_an_import_warms_the_learner_once_and_stays_out_of_the_lift(api):
    name = api.create(learner={"kind": "thompson"}, holdout={"arm": "a", "share": 1e-9})
    rows = [{"arm": arm, "outcome": float(arm == "b"), "context": {"n": 1}} for arm in "ab" * 300]

    assert import_rows(api, name, rows)["status"] == "done"

    report = api.report(name)
    assert (report["learned"], report["imported"], report["lift"]) == (600, 600, None)
    assert [arm["mean"] for arm in report["arms"]] == [0, 1]
    assert all(row["imported"] and row["context"] == {"n": 1} for row in api.log(name))
    assert api.act(name)["arm"] == "b"
    again = api.post(f"/experiments/{name}/imports", json={"digest": "file"})
    assert_refused(again, 409, "already_imported")


def test_an_import_is_all_or_nothing(api):
    name = api.create(learner=FTPL)
    good = {"arm": "a", "outcome": 1, "probability": 0.5}
    for bad, words in [
        ({"arm": "z"}, ["row 3, arm", "'z'"]),
        ({"probability": None}, ["row 3, prob"]),
    ]:
        path, response = start_import(api, name, [good, good | bad])
        assert_refused(response, 422, "invalid_request", *words)
    path, _ = start_import(api, name, [good])
    assert_refused(api.post(f"{path}/finish", json={"rows": 2}), 422, "invalid_request", "rows")
    assert (api.report(name)["learned"], api.log(name)) == (0, [])

    import_rows(api, name, [good, good])
    assert api.report(name)["learned"] == 2


def test_a_learner_that_cannot_read_the_history_does_not_take_over(sqlite_api):
    name = sqlite_api.create()
    import_rows(sqlite_api, name, [{"arm": "a", "outcome": 1}])
    response = sqlite_api.patch(f"/experiments/{name}", json={"learner": FTPL})
    if response.status_code == 202:
        detail = sqlite_api.finish(name, response.json()["job"])["error"]
    else:
        detail = response.json()["detail"]
    assert "probability" in detail
    assert sqlite_api.get(f"/experiments/{name}").json()["learner"]["kind"] == "uniform"


@contextmanager
def jobs_held_up(api, name):
    """As if another process were at work on an earlier job of this experiment."""
    job, jobs, done = api.ok("POST", f"/experiments/{name}/rebuild"), tables.jobs, threading.Event()
    api.finish(name, job)
    row = update(jobs).where(jobs.c.experiment_id == id_of(api, name), jobs.c.id == job["id"])

    def renew():
        execute(api.database_url, row.values(status="running", leased_until=clock() + LEASE))

    def keep_renewing():
        while not done.wait(1):
            renew()

    renew()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(keep_renewing)
        try:
            yield
        finally:
            done.set()
    execute(api.database_url, row.values(status="done"))


@pytest.mark.thorough
def test_the_last_change_of_learner_wins(api):
    name = api.create()
    with jobs_held_up(api, name):
        api.change(name, learner={"kind": "thompson"})
        back = api.change(name, learner={"kind": "uniform"})
    assert api.finish(name, back["job"])["status"] == "done"
    assert api.ok("GET", f"/experiments/{name}")["learner"]["kind"] == "uniform"


def test_a_job_that_is_taken_over_goes_on_from_where_it_was(api):
    name = api.create(learner=FTPL)
    api.play(name, 600, lambda arm: {"reward": float(arm == "b")}, batch=300)
    before = stored_readers(api.database_url, name)
    replay = Replay(stored_snapshot(api.database_url, name).experiment, READERS)
    query(api.database_url, replay.fetch)
    replay.fetched = replay.fetched[:250]
    while replay.fetched:
        replay.feed()
    assert replay.done == 250

    with jobs_held_up(api, name):
        job = api.ok("POST", f"/experiments/{name}/rebuild")
        jobs, log, id_ = tables.jobs, tables.decisions, id_of(api, name)
        row = update(jobs).where(jobs.c.experiment_id == id_, jobs.c.id == job["id"])
        execute(api.database_url, row.values(status="running", replay=replay.dump()))
        # A job that started again would miss these.
        read = log.c.experiment_id == id_, log.c.settled_order <= replay.done
        execute(api.database_url, delete(log).where(*read))

    assert api.finish(name, job)["done"] == 600
    assert stored_readers(api.database_url, name) == before


def test_an_import_that_is_taken_over_in_the_middle_of_a_delivery_ends_the_same(sqlite_api):
    api, draw = sqlite_api, random.Random(0)
    name, serials = api.create(learner={"kind": "auto"}), draw.sample(range(60), 60)
    rows = [
        {"arm": "ab"[serial % 2], "outcome": draw.random(), "probability": 0.5}
        | {"learned": {"delivery": 1 + at // 20, "serial": serial, "draw": serial}}
        for at, serial in enumerate(serials)
    ]
    import_rows(api, name, rows)
    experiment = stored_snapshot(api.database_url, name).experiment
    first, second = Replay(experiment, READERS), Replay(experiment, READERS)
    query(api.database_url, first.fetch)
    first.fetched = first.fetched[:30]
    while first.fetched:
        first.feed()
    assert first.done == 20

    second.resume(first.dump())
    while query(api.database_url, second.fetch) or second.fetched:
        second.feed()
    assert (second.done, as_bytes(second.readers)) == (60, stored_readers(api.database_url, name))


def test_a_rebuild_that_falls_behind_its_traffic_fails_with_the_reason(sqlite_api, monkeypatch):
    api, name = sqlite_api, sqlite_api.create()
    api.play(name, 50, lambda arm: {"reward": 1})
    live = stored_snapshot(api.database_url, name).experiment
    attempt, plan = SimpleNamespace(log=live.log), Rebuild(summary="")
    job = query(api.database_url, lambda t: work.RebuildWork(t, attempt, plan, live, None))
    api.play(name, 50, lambda arm: {"reward": 1})
    with closing(Engine(Database(api.database_url), [], 1)) as engine:
        assert not job.work_until(engine, deadline=0)
        assert (job.done, job.total) == (0, 100)
        monkeypatch.setattr(work, "LOSING_SECONDS", 0)
        with pytest.raises(InvalidRequestError, match="faster than it could learn"):
            job.work_until(engine, deadline=0)


@pytest.mark.thorough
def test_a_job_that_must_wait_is_handed_to_the_caller(sqlite_api):
    name, route = sqlite_api.create(), "/experiments/{}/imports"
    with jobs_held_up(sqlite_api, name):
        path, _ = start_import(sqlite_api, name, [{"arm": "a", "outcome": 1}])
        importing = sqlite_api.ok("POST", f"{path}/finish", {"rows": 1})
        assert sqlite_api.ok("POST", route.format(name), {"digest": "file"})["job"] == importing
        changed = sqlite_api.patch(f"/experiments/{name}", json={"learner": {"kind": "thompson"}})
        assert (changed.status_code, changed.json()["learner"]["kind"]) == (202, "uniform")

    assert sqlite_api.finish(name, changed.json()["job"])["done"] == 1
    assert sqlite_api.get(f"/experiments/{name}").json()["learner"]["kind"] == "thompson"


def test_a_private_experiment_refuses_imports(sqlite_api):
    name = sqlite_api.create(privacy={"epsilon": 1, "low": 0, "high": 1})
    response = sqlite_api.post(f"/experiments/{name}/imports", json={"digest": "file"})
    assert_refused(response, 422, "invalid_request", "private")


def test_erasing_a_subject_leaves_its_outcomes_and_the_other_subjects(api):
    name = api.create()
    erased = api.act(name, subject="ann", request_id="ann-1", context={"city": "Oslo"})
    api.act(name, subject="bob", context={"city": "Rome"})

    assert api.ok("POST", f"/experiments/{name}/erase", {"subject": "ann"}) == {"decisions": 1}
    api.feedback(erased, reward=2)

    fields = ("subject", "request_id", "context", "reward")
    assert [tuple(row[field] for field in fields) for row in api.log(name)] == [
        (None, None, None, 2),
        ("bob", None, {"city": "Rome"}, None),
    ]
    assert "ann" not in api.get(f"/experiments/{name}/changes").text
    by_request = {"experiment": name, "request_id": "ann-1", "reward": 2}
    assert_refused(api.post("/feedback", json=by_request), 404, "decision_not_found")


@pytest.mark.thorough
def test_retention_deletes_finished_decisions_and_keeps_their_lessons(clocked_api):
    api = clocked_api
    name = api.create(feedback={"window_seconds": 100, "default": 3}, retention_seconds=100)
    api.batch("/act", [{"experiment": name, "request_id": f"r-{n}"} for n in range(600)])
    api.change(name, feedback={"window_seconds": 10_000})
    still_open = api.act(name)

    pass_time(api, 1_000)
    eventually(lambda: len(api.log(name)) == 1)

    assert api.report(name)["learned"] == 600
    assert api.feedback(still_open, reward=1) == "accepted"

    api.finish(name, api.ok("POST", f"/experiments/{name}/rebuild", {"forget": True}))
    assert [api.report(name)[n] for n in ("decisions", "learned", "forgotten")] == [601, 0, 600]
    assert "Forgot 600 outcomes" in api.get(f"/experiments/{name}/changes").text
    assert rows_in(api, tables.requests, id_of(api, name)) == 0


@pytest.mark.thorough
def test_a_deleted_experiment_leaves_no_rows(api):
    name, neighbour = api.create(), api.create()
    import_rows(api, name, [{"arm": "a", "outcome": 1}] * 600)
    api.batch("/act", [{"experiment": name, "request_id": f"r-{n}"} for n in range(600)])
    api.act(neighbour)
    experiment_id = id_of(api, name)

    api.delete(f"/experiments/{name}")

    keyed = [table for table in tables.metadata.tables.values() if "experiment_id" in table.c]
    eventually(lambda: not any(rows_in(api, table, experiment_id) for table in keyed))
    assert len(api.log(neighbour)) == 1

"""What was learned is stored only now and then, yet a loaded copy always equals the writer's."""

import math
import random
import time
from contextlib import closing
from functools import partial

import pytest
from sqlalchemy import select, update

from longarm.database import codec, tables
from longarm.database.connection import Database
from longarm.decisions.readers.learning import Learning
from longarm.decisions.readers.waits import Waits
from longarm.decisions.storage import checkpoints
from longarm.decisions.storage.workspaces import workspace
from longarm.experiments.service import on_experiment
from longarm.reports.snapshot import READERS
from longarm.runtime import committer
from tests.support.api import assert_refused, eventually
from tests.support.stored import (
    as_bytes,
    execute,
    pass_time,
    query,
    read_snapshot,
    stored_readers,
    stored_snapshot,
)
from tests.support.writer import acts, committing, report


def writers_copy(work, experiment):
    return as_bytes(workspace(work, experiment).find(kind) for kind in READERS)


def learning_row(api, name):
    id_ = stored_snapshot(api.database_url, name).experiment.log.experiment_id
    return (tables.readers.c.experiment_id == id_) & (tables.readers.c.name == Learning.name)


def reading_is_slow_after(monkeypatch, shortest):
    monkeypatch.setattr(checkpoints, "_SHORTEST_READING_SECONDS", shortest)
    monkeypatch.setattr(checkpoints, "_LONGEST_READING_SECONDS", math.inf)


@pytest.mark.thorough
def test_a_copy_loaded_after_any_outcome_equals_the_writers(api, monkeypatch):
    reading_is_slow_after(monkeypatch, math.inf)
    monkeypatch.setattr(committer, "TURN_SECONDS", math.inf)  # so two tasks share a transaction
    name, draw, lags = api.create(learner={"kind": "auto"}), random.Random(0), set()
    position = select(tables.readers.c.position).where(learning_row(api, name))
    with closing(Database(api.database_url)) as database, committing(api.database_url) as commit:
        for settled in range(1, 90):
            [decision] = commit(acts(name, {"context": {"size": draw.random()}}))
            outcome = report(name, decision, reward=draw.random())
            _, kept = commit(outcome, on_experiment(name, writers_copy))
            loaded = database.run(partial(read_snapshot, name=name))
            assert as_bytes(loaded.readers.values()) == kept
            lags.add(settled - (database.run(lambda t: t.connection.scalar(position)) or 0))
    # Its state has grown past 16 kB, so it is stored less often.
    assert Learning.checkpoint_every <= max(lags) < 4 * Learning.checkpoint_every


def test_experiments_that_share_their_traffic_are_not_all_stored_at_once(sqlite_api):
    names = [sqlite_api.create() for _ in range(20)]
    for name in names:
        sqlite_api.play(name, 128, lambda arm: {"reward": 1}, batch=128)
    readers, experiments = tables.readers, tables.experiments
    own = select(experiments.c.id).where(experiments.c.name.in_(names))
    rows = select(readers).where(readers.c.name == Waits.name, readers.c.experiment_id.in_(own))
    stored = query(sqlite_api.database_url, lambda t: t.connection.execute(rows).all())
    assert Waits.checkpoint_every == 256
    assert 5 <= len(stored) <= 15


def test_a_learner_that_is_loaded_for_each_outcome_is_not_read_again_and_again(api, monkeypatch):
    reading_is_slow_after(monkeypatch, 0)
    monkeypatch.setattr(Learning, "checkpoint_every", 1_000_000)
    monkeypatch.setattr(Learning, "take", lambda *_: time.sleep(0.2))
    name = api.create()
    for decision in api.act_many(name, 3):
        with committing(api.database_url) as commit:
            commit(report(name, decision, reward=1))
    position = select(tables.readers.c.position).where(learning_row(api, name))
    assert query(api.database_url, lambda t: t.connection.scalar(position))


def test_a_batch_gives_the_answers_of_its_requests_one_by_one(api):
    def answers(batch_size):
        name = api.create(learner={"kind": "auto"}, holdout={"arm": "a", "share": 0.2}, seed=1)
        draw, found = random.Random(0), []
        for turn in range(4):
            requests = [
                {"experiment": name, "subject": f"s{draw.randrange(40)}-{turn // 2}"}
                | {"deferred": draw.random() < 0.5, "context": {"size": draw.random()}}
                for _ in range(30)
            ]
            made = []
            for start in range(0, 30, batch_size):
                made += api.batch("/act", requests[start : start + batch_size])
            ids = dict.fromkeys(one["decision_id"] for one in made)
            api.batch("/feedback", [{"decision_id": id_, "reward": draw.random()} for id_ in ids])
            found += [(one["arm"], one["probability"], one["holdout"]) for one in made]
        return found

    assert answers(30) == answers(1)


def make_unreadable(api, name, damage):
    row = learning_row(api, name)
    stored = select(tables.readers.c.state).where(row)
    state = codec.decode(query(api.database_url, lambda t: t.connection.scalar(stored)))
    state["policy"]["version"] = 99
    change = {
        "a later learner": {"state": codec.encode(state)},
        "a later reader": {"version": 99},
        "noise": {"state": b"\xc1"},
    }[damage]
    execute(api.database_url, update(tables.readers).where(row).values(change))
    # As after another process's rebuild, so that the server lets go of the copy that it has.
    experiment, states = stored_snapshot(api.database_url, name).experiment, tables.states
    experiment.state.rewrites += 1
    blob = codec.encode((experiment.state, experiment.traffic))
    rewritten = {"revision": states.c.revision + 1, "traffic": blob}
    own = states.c.experiment_id == experiment.log.experiment_id
    execute(api.database_url, update(states).where(own).values(rewritten))


@pytest.mark.thorough
@pytest.mark.parametrize("damage", ["a later learner", "a later reader", "noise"])
def test_an_unreadable_learner_stops_only_its_own_acts_until_it_is_rebuilt(api, damage):
    other, *names = (api.create(learner={"kind": "thompson"}) for _ in range(4))
    for name in names:
        api.play(name, 50, lambda arm: {"reward": float(arm == "b")})
    rebuilt, reset, deleted = names
    pending = api.act_many(rebuilt, 20)
    for name in names:
        make_unreadable(api, name, damage)

    refused = api.post("/act", json={"experiment": rebuilt})
    assert_refused(refused, 500, "unreadable_state", rebuilt, "rebuild")
    assert api.act(other)
    assert {api.feedback(decision, reward=1) for decision in pending} == {"accepted"}
    assert api.ok("GET", "/experiments?limit=1000")
    assert api.get("/dashboard/").is_success
    assert api.get(f"/dashboard/{rebuilt}").is_success
    assert [warning["code"] for warning in api.report(rebuilt)["warnings"]] == ["unreadable_state"]

    api.ok("DELETE", f"/experiments/{deleted}")
    api.ok("POST", f"/experiments/{reset}/reset")
    api.finish(rebuilt, api.ok("POST", f"/experiments/{rebuilt}/rebuild"))
    assert api.act(reset)
    assert api.act(rebuilt)
    assert stored_snapshot(api.database_url, rebuilt)[Learning].policy.updates == 70


@pytest.mark.parametrize("how", ["erasure", "retention"])
def test_forgetting_decisions_forgets_nothing_that_was_learned(clocked_api, how):
    api, name = clocked_api, clocked_api.create(feedback={"window_seconds": 100})
    for n in range(4):
        api.feedback(api.act(name, subject=f"s{n}", context={"size": n + 0.5}), reward=n)
    before = stored_readers(api.database_url, name)

    if how == "erasure":
        assert api.ok("POST", f"/experiments/{name}/erase", {"subject": "s3"}) == {"decisions": 1}
    else:
        api.change(name, retention_seconds=100)
        pass_time(api, 1_000)
        eventually(lambda: not api.log(name))

    assert stored_readers(api.database_url, name) == before

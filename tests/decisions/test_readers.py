"""What was learned is stored only now and then, yet a loaded copy always equals the writer's."""

import random
from contextlib import closing
from functools import partial

import pytest
from longarm.decisions.service import Act, Feedback

from longarm.database.connection import Database
from longarm.decisions.repository import CHECKPOINT_EVERY
from longarm.decisions.schemas import ActRequest, FeedbackRequest
from longarm.experiments import repository as experiments
from longarm.keys.model import ADMIN
from longarm.runtime.committer import Call, Committer
from tests.support.api import eventually
from tests.support.stored import as_bytes, stored_experiment


def test_a_copy_loaded_after_any_outcome_equals_the_writers(api):
    name, draw, lags = api.create(), random.Random(0), set()
    with closing(Database(api.database_url)) as database:
        commit = Committer(database).commit
        for _ in range(4 * CHECKPOINT_EVERY):
            request = ActRequest(experiment=name, context={"size": draw.random()})
            [decision] = commit([Act(ADMIN, request)])
            report = FeedbackRequest(decision_id=decision.decision_id, reward=draw.random())
            _, kept = commit(
                [Feedback(ADMIN, report), Call(name, lambda work: work.experiment(name))]
            )
            [loaded] = database.run(partial(experiments.by_names, names=[name]))
            assert as_bytes(loaded.learning) == as_bytes(kept.learning)
            lags.add(loaded.traffic.settled - loaded.learning.checkpoint)
    assert 0 < max(lags) < CHECKPOINT_EVERY


@pytest.mark.parametrize("how", ["erasure", "retention"])
def test_forgetting_decisions_forgets_nothing_that_was_learned(api, how):
    name = api.create(feedback={"window_seconds": 2})
    for n in range(4):
        api.feedback(api.act(name, subject=f"s{n}", context={"size": n + 0.5}), reward=n)
    before = as_bytes(stored_experiment(api.database_url, name).learning)

    if how == "erasure":
        assert api.ok("POST", f"/experiments/{name}/erase", {"subject": "s3"}) == {"decisions": 1}
    else:
        api.change(name, retention_seconds=2)
        eventually(lambda: not api.log(name))

    assert as_bytes(stored_experiment(api.database_url, name).learning) == before

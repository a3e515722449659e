from contextlib import closing

import pytest

from longarm.common.errors import FailureError
from longarm.database.connection import Database
from longarm.decisions.acting import Act
from longarm.decisions.schemas import ActRequest
from longarm.experiments.service import on_experiment
from longarm.keys.model import ADMIN
from longarm.runtime.committer import Committer
from longarm.server.engine import STORES
from tests.support.stored import assert_learner_matches_log


def corrupt_then_fail(work, experiment):
    experiment.traffic.decisions += 1000
    raise ValueError(f"the outcome {12345 / 1000} is secret")


@pytest.mark.parametrize("poison", ["a fault in the code", "a value that cannot be stored"])
def test_a_poison_item_fails_alone(api, caplog, poison):
    name = api.create()
    good = Act(ADMIN, ActRequest(experiment=name))
    unstorable = ActRequest.model_construct(experiment=name, subject="\ud800 12.345")
    bad = on_experiment(name, corrupt_then_fail) if "fault" in poison else Act(ADMIN, unstorable)

    with closing(Database(api.database_url)) as database:
        committer, tasks, results = Committer(database, STORES), [good] * 3 + [bad, good, good], []
        while len(results) < len(tasks):
            results += committer.commit(tasks[len(results) :])

    assert isinstance(results.pop(3), FailureError)
    assert [row["decision_id"] for row in api.log(name)] == [one.decision_id for one in results]
    assert api.report(name)["decisions"] == 5
    assert_learner_matches_log(api.database_url, name)
    assert "Unexpected" in caplog.text
    assert "12.345" not in caplog.text

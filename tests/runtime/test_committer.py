import pytest

from longarm.common.errors import FailureError
from longarm.experiments.service import on_experiment
from tests.support.stored import assert_learner_matches_log
from tests.support.writer import acts, committing


def corrupt_then_fail(work, experiment):
    experiment.traffic.decisions += 1000
    raise ValueError(f"the outcome {12345 / 1000} is secret")


def assert_only_five_are_stored(api, caplog, name, results):
    assert isinstance(results.pop(3), FailureError)
    assert [row["decision_id"] for row in api.log(name)] == [one["decision_id"] for one in results]
    assert api.report(name)["decisions"] == 5
    assert_learner_matches_log(api.database_url, name)
    assert "Unexpected" in caplog.text
    assert "12.345" not in caplog.text


def test_a_task_with_a_fault_fails_alone(api, caplog):
    name, results = api.create(), []
    good = acts(name, {})
    tasks = [good] * 3 + [on_experiment(name, corrupt_then_fail), good, good]
    with committing(api.database_url) as commit:
        while len(results) < len(tasks):
            results += commit(*tasks[len(results) :])
    assert_only_five_are_stored(api, caplog, name, results)


@pytest.mark.parametrize("field", ["subject", "context"])
def test_an_item_that_cannot_be_stored_fails_alone(api, caplog, field):
    name, results, text = api.create(), [], "\ud800 12.345"
    task = acts(name, *[{}] * 6)
    items = task.items
    items[3] = items[3] | {field: text if field == "subject" else {"key": text}}
    with committing(api.database_url) as commit:
        while task.items:
            results += commit(task)
            task.items = items[len(results) :]
    assert_only_five_are_stored(api, caplog, name, results)

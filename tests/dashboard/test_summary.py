from datetime import UTC, datetime, timedelta

import pytest

from longarm.dashboard.summary import Summary
from longarm.experiments.settings import ExperimentSettings


@pytest.mark.parametrize(("minutes", "state"), [(None, "waiting"), (5, "running"), (90, "idle")])
def test_the_state_follows_the_latest_decision(minutes, state):
    latest = minutes and datetime.now(UTC) - timedelta(minutes=minutes)
    assert Summary(ExperimentSettings(learner={"kind": "uniform"}), None, latest).state == state

import re
from functools import partial
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from longarm.keys.model import Caller, Role
from longarm.reports import monitoring
from tests.keys.test_routes import holding
from tests.support.api import eventually, serving
from tests.support.stored import query

ALERTS = Path(__file__).parents[2] / "deploy" / "chart" / "alerts.yaml"


def samples(api):
    families = text_string_to_metric_families(api.get("/metrics").text)
    return [sample for family in families for sample in family.samples]


def test_a_silent_arm_and_a_limit_show_in_the_figures_that_the_alerts_read(admin_api):
    silent = 'say "no"\\'
    name = admin_api.create(
        arms=["a", silent],
        learner={"kind": "auto"},
        metrics={"cost": {"better": "lower", "limit": 2}},
    )
    admin_api.create()
    report = {"reward": 1, "metrics": {"cost": 1}}
    made = admin_api.play(name, 400, lambda arm: report if arm == "a" else None)
    answered = sum(decision["arm"] == "a" for decision in made)

    with holding(admin_api, "reader", name) as reader:
        found = eventually(lambda: samples(reader))
    own = {
        (one.name.removeprefix("longarm_experiment_"), *sorted(one.labels.values())): one.value
        for one in found
        if "experiment" in one.labels
    }
    assert own["decisions_total", name] == 400
    assert own["feedback_total", name] == answered
    assert own["pending", name] == 400 - answered
    assert own["warning", "arm_silent", silent, name] == 1
    assert own["limit_used", "cost", name] == 0.5
    assert all(key[-1] == name for key in own)
    assert set(re.findall(r"longarm_\w+", ALERTS.read_text())) <= {one.name for one in found}


def test_the_experiments_without_figures_are_counted(tmp_path, monkeypatch):
    monkeypatch.setattr(monitoring, "_MAX_EXPERIMENTS", 2)
    with serving(f"sqlite:///{tmp_path / 'longarm.db'}") as api:
        for _ in range(5):
            api.create()
    read = partial(monitoring.Monitor(None)._read, Caller(Role.ADMIN))
    *_, left_out = query(api.database_url, read).collect()
    assert (left_out.name, left_out.samples[0].value) == ("longarm_experiments_left_out", 3)

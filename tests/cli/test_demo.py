import re
from dataclasses import replace

import pytest

from longarm.cli.demo import demo
from longarm_simulator.demo import DEMO_RUNS


@pytest.mark.thorough
def test_it_shows_a_robust_learner_win_and_a_private_experiment(capsys, monkeypatch):
    shorter = [replace(s, plan=replace(s.plan, rounds=s.plan.rounds // 4)) for s in DEMO_RUNS]
    monkeypatch.setattr("longarm_simulator.demo.DEMO_RUNS", shorter)
    demo()
    printed = capsys.readouterr().out

    def shares_of_uniform(learner):
        rows = re.findall(rf"^ +{learner} .* (\S+) +\d+% *$", printed, re.MULTILINE)
        return [float(share) for share in rows]

    (robust, _), (fooled,) = shares_of_uniform("auto"), shares_of_uniform("thompson")
    assert robust < 1 < fooled
    assert "private: subset-selection, epsilon 4" in printed

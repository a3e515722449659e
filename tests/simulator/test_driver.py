import json
from dataclasses import replace

import pytest

from longarm_client import Client, InvalidRequestError
from longarm_simulator.driver import compare
from longarm_simulator.environments.base import Arm, Environment, Hints, Round, Scenario
from longarm_simulator.environments.catalogue import SCENARIOS
from longarm_simulator.run_settings import RunSettings

PLAN = RunSettings(rounds=400, batch=50)


def build(rounds, rng):
    arms = (Arm("bad"), Arm("good"))
    draws = (rng.random((rounds, 2)) < [0.1, 0.9]).astype(float).tolist()
    played = (Round(arms, outcomes, [0.1, 0.9], 0.9) for outcomes in draws)
    return Environment("reward", arms, Hints(moment=1.5, scale=2, contamination=0.001), played)


def build_changing(rounds, rng):
    offers = ([Arm(f"item-{n}", [1.0]), Arm("stock", [0.0])] for n in range(rounds))
    played = (Round(arms, [0, 1], [0, 1], 0, {"hour": 9}, scale=0.5) for arms in offers)
    return Environment("loss", (), Hints(moment=2, scale=1), played)


EASY = Scenario("easy", "One arm is far better", build)


@pytest.fixture
def runs(server_url):
    return lambda learners, plan=PLAN, at=EASY: compare(server_url, "", at, learners, plan).runs


def test_a_learner_beats_chance_and_a_seed_repeats_its_run(runs):
    first, second, uniform = runs(["ftpl", "ftpl", "uniform"])
    assert first.score.regret.share < 0.7 < uniform.score.regret.share
    assert list(first.score.regret.curve()) == list(second.score.regret.curve())
    assert (first.learned, first.score.best_arm) == (400, "good")
    assert first.score.mean_outcome(first.score.regret.uniform_total) == pytest.approx(0.5)


def test_a_kind_gets_the_hints_that_it_takes_and_json_gets_none(runs):
    learners = ["ftpl", "uniform", '{"kind": "ftpl", "scale": 3}']
    assert [run.learner for run in runs(learners, RunSettings(rounds=1))] == [
        {"kind": "ftpl", "horizon": 1, "moment": 1.5, "scale": 2, "contamination": 0.001},
        {"kind": "uniform"},
        {"kind": "ftpl", "scale": 3},
    ]


@pytest.mark.thorough
def test_late_feedback_teaches_nothing_until_it_comes(runs):
    (late,) = runs(["ftpl"], replace(PLAN, delay=400))
    (never,) = runs(["ftpl"], replace(PLAN, lost=1))
    (some,) = runs(["ftpl"], replace(PLAN, lost=0.5))
    assert late.score.plays == never.score.plays
    assert (late.learned, never.learned) == (400, 0)
    assert 150 < some.learned < 250


def test_rounds_may_bring_their_own_arms_context_and_scale(runs):
    (run,) = runs(["uniform"], RunSettings(rounds=30), Scenario("changing", "", build_changing))
    assert (run.learned, run.score.best_arm) == (30, None)
    assert run.score.regret.total == run.score.plays["stock"] > 0


def test_a_private_experiment_learns(runs):
    """At this ε a bit flips with a chance of 1e-13, so the seed decides the run."""
    privacy = {"epsilon": 30, "low": 0, "high": 1, "mechanism": "one-bit"}
    (run,) = runs(["ftpl"], replace(PLAN, privacy=privacy))
    assert run.learned == 400
    assert run.score.regret.share < 0.7


def test_it_leaves_nothing_behind_however_it_ends(server_url):
    def interrupt(done, total):
        raise KeyboardInterrupt

    with Client(server_url) as client:
        before = client.list_experiments()
        compare(server_url, "", EASY, ["uniform"], RunSettings(rounds=1))
        with pytest.raises(InvalidRequestError, match="scale"):
            compare(server_url, "", EASY, ["uniform", '{"kind": "ftpl"}'], PLAN)
        with pytest.raises(KeyboardInterrupt):
            compare(server_url, "", EASY, ["uniform", "ftpl"], PLAN, interrupt)
        assert client.list_experiments() == before


@pytest.mark.thorough
def test_every_built_in_scenario_can_be_played_and_written(server_url):
    for scenario in SCENARIOS.values():
        comparison = compare(server_url, "", scenario, ["uniform"], RunSettings(rounds=3))
        (written,) = json.loads(json.dumps(comparison.as_json()))["learners"]
        assert written["learned"] == (9 if scenario.name == "home-page" else 3), scenario.name


def test_a_scenario_with_factors_is_played_on_the_services_combinations(runs):
    [run] = runs(["auto"], at=SCENARIOS["page"])
    assert run.learned == PLAN.rounds
    assert run.score.best_arm.startswith("headline=")

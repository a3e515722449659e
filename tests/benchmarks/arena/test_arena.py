"""The arena, with the learners that need no outside package. All runs are seeded."""

import numpy as np
import pytest
from typer.testing import CliRunner

from benchmarks.arena import matches
from benchmarks.arena.cli import HELD_OUT, app
from benchmarks.arena.matches import Match, Result
from benchmarks.arena.public_data import in_order
from benchmarks.arena.standings import standings


def arena(*arguments):
    return CliRunner().invoke(app, [str(word) for word in arguments], env={"COLUMNS": "500"})


def scores(scenario, **shares):
    return standings(
        Result(Match(scenario, learner.replace("_", "-"), 1, 1, seed), share, 0)
        for learner, values in shares.items()
        for seed, share in enumerate(values)
    )


def test_it_prints_a_table_and_plays_no_match_twice(tmp_path):
    results = tmp_path / "results.jsonl"
    common = ("-s", "easy", "-l", "auto", "-l", "linucb:1", "--rounds", 200, "--results", results)
    assert arena(*common, "--seeds", 2).exit_code == 0
    output = arena(*common, "--seeds", 3).stdout
    played = [(match.learner, match.seed - HELD_OUT) for match, _, _ in matches.load(results)]
    assert played == [("auto", 0), ("auto", 1), ("linucb", 0), ("auto", 2)]
    assert str(standings(matches.load(results))["easy"]["auto"]) in output


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["-s", "nowhere"], "no scenario 'nowhere'"),
        (["-l", "nobody"], "no learner 'nobody'"),
        (["-l", "auto:few"], "whole number"),
        (["--data", "no-such-folder"], "llmperf.csv"),
        (["-s", "tables"], "folder tables of --data"),
        (["--results", "no-such-folder/results.jsonl"], "no folder"),
    ],
)
def test_bad_options_are_refused_before_anything_is_played(arguments, complaint):
    result = arena(*arguments)
    assert result.exit_code == 2
    assert complaint in result.stderr


def test_a_score_is_a_mean_with_its_standard_error():
    assert str(scores("easy", auto=[0.1, 0.3])["easy"]["auto"]) == "0.200 ± 0.100"


def test_the_textbook_thompson_does_as_the_served_one():
    served, textbook = (
        np.mean([matches.run(Match("easy", name, 1_500, 1, seed), None).share for seed in range(2)])
        for name in ("thompson", "textbook-thompson")
    )
    assert textbook == pytest.approx(served, abs=0.02)


@pytest.mark.parametrize(
    ("scenario", "learner", "rounds"),
    [("segments-gaussian", "linucb-greedy", 1_500), ("new-arms-gaussian", "hvt-ucb", 400)],
)
def test_a_linear_learner_is_given_vectors_that_it_can_learn_from(scenario, learner, rounds):
    assert matches.run(Match(scenario, learner, rounds, 1, 0), None).share < 0.7


def test_a_trace_is_played_in_order():
    traces = {"worsens": [1.0] * 15 + [9.0] * 15, "steady": [4.0] * 12}
    first, *_, last = in_order(traces, 100, np.random.default_rng(0)).rounds
    assert (first.outcomes, last.outcomes) == ([1, 4], [9, 4])
    assert first.target == last.target == 4

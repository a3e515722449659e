"""The benchmark's own parts, and a few seeded runs of its claims."""

import pytest
import typer
from rich.progress import Progress

from benchmarks.papers import linear_contest
from benchmarks.papers.__main__ import main
from benchmarks.papers.confidence import watch
from benchmarks.papers.frechet import NOISES, scaled_regret
from benchmarks.papers.k_armed import FTPL_PRACTICAL, FTPL_THEORY
from benchmarks.papers.lab import Lab
from benchmarks.papers.lock_in import locks_in
from tests.support.seeds import shifted


@pytest.mark.thorough
def test_theory_ftpl_locks_onto_the_wrong_arm_and_practical_does_not():
    def lock_ins(learner):
        return sum(locks_in(learner, "Rewards in [0, 1]", 1_000, seed) for seed in range(40))

    assert lock_ins(FTPL_THEORY) > 0
    assert lock_ins(FTPL_PRACTICAL) == 0


@pytest.mark.statistical
@pytest.mark.parametrize("noise", NOISES)
def test_either_noise_finds_the_best_of_four_arms(noise):
    uniform = 0.8 * 3 / 4 * 10
    assert (
        scaled_regret(noise, arms=4, rounds=400, multiplier=2, gap=0.8, seed=shifted())
        < uniform / 3
    )


@pytest.mark.statistical
def test_theory_hvt_ucb_keeps_the_truth_in_its_confidence_set():
    _, largest_share_of_radius = watch("Student-t", horizon=2_000, seed=shifted())
    assert 0 < largest_share_of_radius < 1


def test_tuning_gives_each_learner_seven_tries_and_keeps_its_best(monkeypatch):
    best, tried = {"bold": 0.003, "timid": 1.0}, []

    def regret(learner, world, horizon, exploration, seed):
        tried.append(learner)
        return abs(exploration - best[learner])

    monkeypatch.setattr(linear_contest, "_opening_regret", regret)
    cases = linear_contest.tuned(Lab(False, Progress(disable=True)), list(best), ["world"], 100)
    assert {case[0]: case[-1] for case in cases} == pytest.approx(best)
    assert tried.count("bold") == tried.count("timid") == 7 * 2


@pytest.mark.thorough
def test_one_study_prints_its_table_and_draws_its_chart(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    main(["contamination"], quick=True, jobs=1, plots=tmp_path)
    assert "| β | gap 0.1 |" in capsys.readouterr().out
    assert (tmp_path / "papers-contamination.png").read_bytes().startswith(b"\x89PNG")


def test_an_unknown_study_is_refused():
    with pytest.raises(typer.BadParameter, match="no study 'rats': choose from rates"):
        main(["rats"])

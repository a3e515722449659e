import json

import pytest
import typer
from typer.testing import CliRunner

from longarm.cli.errors import CommandError
from longarm.cli.plan import plan


def run(options):
    app = typer.Typer()
    app.command()(plan)
    return CliRunner().invoke(app, options.split(), catch_exceptions=False).stdout


def needed(options):
    return json.loads(run(f"{options} --json"))["decisions"]


def test_it_gives_decisions_and_days():
    found = json.loads(run("--mean 0.1 --difference 0.05 --per-day 500 --json"))
    assert (found["decisions"], found["days"]) == ({"none": 1_500}, {"none": 3})
    assert found["planned"]["decisions"]["none"] < found["planned"]["planned_decisions"]["none"]
    assert "1,500" in run("--mean 0.1 --difference 0.05")


def test_the_smallest_segment_sets_the_traffic():
    case = "--mean 0.1 --difference 0.02"
    whole, even, rare = (
        needed(f"{case} {more}")["none"]
        for more in ("", "--segments 4", "--segments 4 --segment-share 0.05")
    )
    assert 4 < even / whole < 6
    assert rare / even == pytest.approx(5, rel=0.1)


def test_half_the_difference_takes_about_four_times_as_long():
    wide, narrow = (needed(f"--mean 50 --deviation 20 --difference {d}")["none"] for d in (2, 1))
    assert 4 <= narrow / wide < 4.7


def test_privacy_more_arms_and_a_small_holdout_each_cost_traffic():
    case = "--mean 0.1 --difference 0.02"
    private = needed(f"{case} --epsilon 1")
    assert needed(case)["none"] == private["none"] < private["one-bit"] < private["laplace"]
    assert needed(f"{case} --arms 5")["none"] > 2 * private["none"]
    assert needed(f"{case} --holdout 0.1")["none"] > 2 * private["none"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--mean 50 --difference 1", "--deviation"),
        ("--mean 0.1 --difference 0", "too near 0"),
        ("--mean 5 --difference nan --deviation 1", "difference"),
        ("--mean 0.1 --difference 0.1 --holdout 10", "--holdout"),
        ("--mean 0.1 --difference 0.1 --segments 4 --segment-share 0.5", "--segment-share"),
    ],
)
def test_an_impossible_case_is_refused_with_its_cause(options, words):
    with pytest.raises(CommandError, match=words):
        run(options)


def test_a_private_context_is_planned_and_said_to_pay_or_not(longarm):
    world = "plan --epsilon 2 --cells 6 --arms 4 --per-day 50000"
    assert "will not pay" in longarm(f"{world} --mean 0.05 --difference 0.02")
    found = longarm.json(f"{world} --mean 0.3 --difference 0.1")
    assert found["pays"]
    assert found["decisions_to_pay"] < found["decisions"] <= 50_000 * found["days"]
    assert 0.05 < found["smallest_difference"] < 0.1
    assert "--epsilon" in longarm.refusal("plan --cells 6 --mean 0.3 --difference 0.1")
    assert "1,200" in longarm.refusal("plan --epsilon 2 --cells 600 --mean 0.3 --difference 0.1")

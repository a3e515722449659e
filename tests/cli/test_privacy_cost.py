import json
import math

import numpy as np
import pytest
import typer
from scipy import stats
from typer.testing import CliRunner

from longarm.cli.errors import CommandError
from longarm.cli.privacy_cost import privacy_cost
from tests.support.seeds import shifted


def run(options):
    app = typer.Typer()
    app.command()(privacy_cost)
    return CliRunner().invoke(app, options, catch_exceptions=False).stdout


def needed(options):
    return json.loads(run(options + " --json"))["reports_per_arm"]


@pytest.mark.thorough
@pytest.mark.statistical
@pytest.mark.parametrize("mechanism", ["none", "laplace", "one-bit"])
def test_that_much_traffic_finds_the_difference_four_times_in_five(mechanism):
    """The bounds are over four standard errors from the power, which is about 0.79 to 0.8."""
    question = "--epsilon 1.5 --low 10 --high 20 --mean 14 --difference 1 --deviation 2"
    shape = (5000, needed(question)[mechanism])
    rng = np.random.default_rng(shifted())

    def reports(mean):
        position = (mean + rng.choice([-2, 2], shape) - 10) / 10
        if mechanism == "one-bit":
            return 1.0 * (
                rng.random(shape) < (1 + position * math.expm1(1.5)) / (math.exp(1.5) + 1)
            )
        return position + (mechanism == "laplace") * rng.laplace(scale=1 / 1.5, size=shape)

    found = stats.ttest_ind(reports(14), reports(15), axis=1).pvalue < 0.05
    assert found.mean() == pytest.approx(0.8, abs=0.04)


def test_rates_need_no_deviation():
    # (1.960 + 0.8416)² (0.1·0.9 + 0.12·0.88) / 0.02² = 3,838.1
    assert "3,839" in run("--epsilon 1 --mean 0.1 --difference 0.02")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--epsilon nan", "epsilon must be"),
        ("--high 0", "low below high"),
        ("--mean 30", "between low"),
        ("--difference 0", "too near 0"),
        ("--deviation 5", "between 0 and 0.3"),
    ],
)
def test_a_question_without_an_answer(options, message):
    with pytest.raises(CommandError, match=message):
        run(f"--epsilon 1 --mean 0.1 --difference 0.02 {options}")

import numpy as np
import pytest

from longarm_simulator.environments.replay import Failures, replay
from longarm_table_reader import File, TableError

CALLS = """provider,seconds,error
a_13b,1,
a_13b,3,0
a_13b,,429
b_13b,5,false
b_70b,9,
"""


@pytest.fixture
def rounds(tmp_path):
    def build(objective="loss", penalty=20, **options):
        path = tmp_path / "calls.csv"
        path.write_text(CALLS)
        options |= {"objective": objective, "failures": Failures("error", penalty)}
        scenario = replay(File(path), arm="provider", outcome="seconds", **options)
        return list(scenario.build(1500, np.random.default_rng(0)).rounds)

    return build


def test_each_arms_own_rows_are_resampled(rounds):
    outcomes = np.array([round_.outcomes for round_ in rounds()])
    assert outcomes.shape == (1500, 3)
    assert [set(column) for column in outcomes.T] == [{1, 3, 20}, {5}, {9}]


@pytest.mark.parametrize(
    ("options", "means", "target"),
    [
        ({}, [8, 5, 9], 5),
        ({"objective": "reward"}, [8, 5, 9], 9),
        ({"penalty": None}, [2, 5, 9], 2),
        ({"only": ["*_13b"]}, [8, 5], 5),
    ],
)
def test_regret_is_counted_from_the_best_mean(rounds, options, means, target):
    first = rounds(**options)[0]
    assert (first.means, first.target) == (means, target)


@pytest.mark.parametrize(("only", "message"), [("c*", "no arm matches"), ("b_70b", "two arms")])
def test_too_few_arms(rounds, only, message):
    with pytest.raises(TableError, match=message):
        rounds(only=[only])

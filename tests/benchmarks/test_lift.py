import numpy as np
import pytest

from benchmarks.lift.runs import reports
from benchmarks.lift.shop import Shop
from longarm.statistics.running_mean import RunningMean


def test_totals_made_at_once_are_like_those_of_first_visits_one_by_one():
    shop, rng = Shop(conversion=0.3, sigma=0.5), np.random.default_rng(0)
    at_once, one_by_one = RunningMean(), RunningMean()
    for revenue in dict(reversed(list(shop.visits(30_000, rng)))).values():
        one_by_one.add(revenue)
    shop.add_first_visits(at_once, one_by_one.count, 1, rng)

    assert one_by_one.count == pytest.approx(0.7 * 30_000, rel=0.02)
    assert at_once.mean == pytest.approx(one_by_one.mean, rel=0.05)
    assert at_once.standard_error == pytest.approx(one_by_one.standard_error, rel=0.05)


def test_a_run_shows_a_lift_that_is_there():
    visits = Shop(conversion=0.5).visits(2_000, np.random.default_rng(0))
    settings = {"learner": {"kind": "uniform"}, "holdout": {"arm": "a", "share": 0.5}}
    *_, last = reports(visits, {"a": 1, "b": 5}, 100, seed=0, **settings)
    assert 0 < last.lift.low < 0.5 * (3 - 1) < last.lift.high

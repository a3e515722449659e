"""Whatever happens to an experiment with equal arms, its totals are right and no arm wins."""

from collections import Counter
from random import Random

import pytest

from tests.decisions.lives import ARMS, STEP_SECONDS, WINDOW_SECONDS, Life
from tests.support.api import serving
from tests.support.clock import Clock
from tests.support.seeds import shifted
from tests.support.stored import assert_learner_matches_log

STEPS = 12
CLAIMS = {"beats_holdout", "trails_holdout", "best_arm", "depends_on_context"}


def claims_something(report):
    lift = report["lift"]
    return report["verdict"]["code"] in CLAIMS or bool(
        lift and not lift["low"] <= 0 <= lift["high"]
    )


def assert_books_match(api, life):
    log = api.log(life.name)
    logged = {row["decision_id"]: (row["arm"], row["reward"]) for row in log}
    assert logged == {id_: (one.arm, one.total) for id_, one in life.books.items()}
    credited = {id_: one.credited for id_, one in life.books.items() if one.credited is not None}
    learned = {row["decision_id"]: row["learned"] for row in log}
    assert {id_: learned[id_] for id_ in credited} == credited

    counts, totals = Counter(), Counter()
    for one in life.books.values():
        if one.step not in life.voided_steps:
            counts[one.arm] += 1
            totals[one.arm] += one.total
    report = api.report(life.name)
    assert (report["decisions"], report["learned"]) == (len(life.books), counts.total())
    assert report["voided"] == len(life.books) - counts.total()
    for arm in report["arms"]:
        assert (arm["learned"], arm["missing"]) == (counts[arm["name"]], 0)
        assert arm["mean"] * arm["learned"] == pytest.approx(totals[arm["name"]])
    assert len(report["arms"]) == len(ARMS)


def play(database_url, tmp_path, count):
    """Returns how many of the lives claimed a winner or a lift in any of three reports."""
    clock, lives, claimed = Clock(tmp_path), [], set()
    outage = Random(shifted()).randrange(4, STEPS - 4)

    def steps(how_many, is_down=False):
        for _ in range(how_many):
            for life in lives:
                life.step(is_down)
            clock.move(STEP_SECONDS)

    def look(api):
        claimed.update(life for life in lives if claims_something(api.report(life.name)))

    with serving(database_url, clock=clock) as api:
        lives += [Life(api, clock, shifted(number)) for number in range(count)]
        steps(outage)
        look(api)
    steps(2, is_down=True)
    with serving(database_url, clock=clock) as api:
        for life in lives:
            life.api = api
        steps(STEPS - outage - 2)
        look(api)
        clock.move(WINDOW_SECONDS)
        for life in lives:
            api.settle(life.name)
            assert_books_match(api, life)
        look(api)
    booked = [one for life in lives for one in life.books.values()]
    assert any((one.credited or 0) > one.total for one in booked), "no stand-in had a purchase"
    assert_learner_matches_log(database_url, lives[0].name)
    return len(claimed)


def test_the_totals_equal_the_callers_own_books(database_url, database_kind, tmp_path):
    """SQLite plays few lives here, for the quick run. The next test checks its books too."""
    play(database_url, tmp_path, 3 if database_kind == "sqlite" else 6)


@pytest.mark.thorough
@pytest.mark.statistical
def test_equal_arms_seldom_get_a_winner_or_a_lift(tmp_path):
    """If 1% of all lives make a claim, this test fails 8 times in 1,000."""
    claims = play(f"sqlite:///{tmp_path / 'longarm.db'}", tmp_path, 40)
    print(f"{claims} of 40 lives claimed a winner or a lift")
    assert claims <= 40 * 0.05

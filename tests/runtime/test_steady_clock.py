"""A jump of the system's clock deletes nothing, and a true change is followed in the end."""

import time

import pytest

from longarm.common.instants import SECOND
from longarm.runtime.steady_clock.model import ClockReading
from tests.local_decisions.uploads import made, policy_of, upload
from tests.support.api import eventually, serving
from tests.support.clock import Clock
from tests.support.stored import trust_the_clock

HOUR, DAY, YEAR = 3_600, 86_400, 365 * 86_400


def leads(seconds, *errors):
    """By how much the steady clock is ahead of the true time, every five seconds.

    Each server has one of the `errors`, which gives that of its system's clock at a true time.
    """
    start = 50 * YEAR * SECOND
    stored, found = ClockReading(start, 0, start), []
    own = [start] * len(errors)
    for now in range(5, seconds, 5):
        for at, error in enumerate(errors):
            system = start + (now + error(now)) * SECOND
            stored = stored.advanced(own[at] + 5 * SECOND, system)
            own[at] = stored.time
        found.append((max(own) - start) / SECOND - now)
    return found


def off_by(seconds, start=0, end=float("inf")):
    return lambda now: seconds * (start <= now < end)


@pytest.mark.parametrize(
    "errors",
    [
        [off_by(YEAR, 100, 108)],
        [off_by(YEAR, 100, 100 + HOUR - 10)] * 8,
        [off_by(-YEAR, 100, 108)],
        [off_by(YEAR), off_by(0)],
        [off_by(0), off_by(-YEAR)],
        [lambda now: YEAR * (now % 1_800 > 60)],
    ],
    ids=["brief", "long", "backwards", "one ahead", "one behind", "again and again"],
)
def test_a_wrong_clock_never_takes_it_past_the_true_time(errors):
    found = leads(3 * HOUR, *errors)
    assert (max(found), found[-1]) == (0, 0)


def test_it_makes_up_for_a_day_without_servers_after_an_hour():
    found = leads(2 * HOUR, off_by(DAY))
    assert {*found[: HOUR // 5 - 1]} == {0}
    assert {*found[HOUR // 5 + 1 :]} == {DAY}


def test_a_jump_as_that_hour_ends_is_not_believed_with_it():
    assert max(leads(3 * HOUR, lambda now: DAY + off_by(YEAR, HOUR - 60, HOUR + 60)(now))) == DAY


@pytest.mark.thorough
def test_a_year_ahead_for_eight_seconds_with_workers_and_a_restart(database_url, tmp_path):
    clock = Clock(tmp_path)
    with serving(database_url, "--workers", "2", clock=clock, forked=False) as api:
        name, local = api.create(retention_seconds=DAY), api.create()
        api.play(name, 100, lambda arm: {"reward": 1})
        policy = policy_of(api, local)
        api.feedback(late := made(policy), reward=7)
        imports = f"/experiments/{local}/imports"
        imports += f"/{api.ok('POST', imports, {'digest': 'file'})['id']}"
        clock.move(YEAR)
        time.sleep(6)
    with serving(database_url, clock=clock) as api:
        time.sleep(2)
        clock.move(-YEAR)

        assert len(api.log(name)) == 100
        upload(api, local, policy, [late])
        assert [row["reward"] for row in api.log(local)] == [7]
        api.ok("POST", f"{imports}/rows", {"rows": [{"row": 0, "arm": "a", "outcome": 1}]})

        clock.move(2 * DAY)
        trust_the_clock(database_url)
        eventually(lambda: not api.log(name))

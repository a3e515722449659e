import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from longarm.common.instants import SECOND
from longarm.database import codec
from longarm.statistics.size_classes import size_classes, size_range
from longarm.statistics.timeline import MAX_BUCKETS, Timeline
from tests.support.experiments import new_bandit

seeded = settings(derandomize=True, database=None, deadline=None)


@seeded
@given(st.floats(-1e20, 1e20))
def test_an_outcome_lies_in_its_size_class(outcome):
    low, high = size_range(size_classes([outcome])[0])
    assert low <= outcome <= high
    assert high - low <= max(abs(outcome), 2**-49)


@seeded
@given(st.lists(st.tuples(st.integers(-2, 10**6), st.sampled_from("abc")), max_size=200))
def test_a_timeline_loses_nothing_as_its_buckets_widen(steps):
    timeline, closed, now = Timeline(), {}, 1000 * SECOND
    for seconds, key in steps:
        now += seconds * SECOND
        timeline.move_to(now, closed)
        timeline.add(key, 1)
    buckets = timeline.buckets(closed)
    assert len(buckets) <= MAX_BUCKETS + 1
    assert list(buckets) == sorted(buckets)
    assert all(start % timeline.width == 0 for start in buckets)
    for key in "abc":
        assert sum(b.get(key, 0) for b in buckets.values()) == sum(k == key for _, k in steps)


@pytest.mark.thorough
def test_decisions_without_feedback_do_not_grow_the_state():
    run, sizes = new_bandit(), []
    for number in range(1, 9_001):
        run.seconds = number
        run.act(arms=[f"arm-{number:05}"])
        if number % 3_000 == 0:
            sizes.append(len(codec.encode([run.experiment.traffic, run.experiment.buckets])))
    assert sizes[2] < 1.3 * sizes[0]

from hypothesis import given, settings
from hypothesis import strategies as st

from longarm.statistics.frequent import Frequent


@settings(derandomize=True, database=None, deadline=None, max_examples=50)
@given(st.lists(st.integers(0, 60) | st.just(7), max_size=500))
def test_a_frequent_items_count_is_within_its_bound(items):
    frequent = Frequent()
    frequent.add(items)
    assert items.count(7) - len(items) / 17 <= frequent.counts.get(7, 0) <= items.count(7)

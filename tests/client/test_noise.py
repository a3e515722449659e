from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from longarm_client._private.noise import Noise, Privacy, SubsetNoise
from tests.client.noise_checks import DRAWS, STEPS, NoiseChecks


@cache
def reports(mechanism, epsilon, outcome):
    privacy = Privacy(epsilon, 0, 1, mechanism)
    return [Noise(privacy).apply(outcome) for _ in range(DRAWS)]


@cache
def subsets(epsilon, symbols, size, pair, outcome):
    privacy = Privacy(epsilon, 0, 1, "subset-selection", {"key": ["value"]})
    return [SubsetNoise(privacy, symbols, size).apply(pair, outcome) for _ in range(DRAWS)]


class TestPython(NoiseChecks):
    @pytest.fixture
    def draw_subsets(self):
        return subsets

    @pytest.fixture
    def draw(self):
        return reports


@pytest.mark.thorough
@settings(derandomize=True, deadline=None)
@given(
    low=st.floats(-1e15, 1e15),
    width=st.floats(1, 1e15),
    outcome=st.floats() | st.integers() | st.text() | st.none() | st.decimals(),
)
def test_no_outcome_moves_a_report_further_than_the_bounds_do(low, width, outcome):
    noise = Noise(Privacy(1, low, low + width, "laplace"))
    assert noise.apply(low + width) - noise.apply(low) == STEPS
    assert 0 <= noise.apply(outcome) - noise.apply(low) <= STEPS


@pytest.mark.parametrize(
    "settings",
    [(0, 0, 1, "laplace"), (float("nan"), 0, 1, "laplace"), (1, 1, 1, "laplace"), (1, 0, 1, "")],
)
def test_settings_that_promise_nothing_are_refused(settings):
    with pytest.raises(ValueError, match="must be"):
        Privacy(*settings)

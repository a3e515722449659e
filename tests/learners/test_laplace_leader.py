import numpy as np
import pytest
from scipy import integrate, stats

from longarm.learners.laplace_leader import leader_probabilities


@pytest.mark.parametrize(
    ("totals", "rate", "expected"),
    [
        ([0, 1], 1, [0.724090419, 0.275909581]),
        ([0, 1, 3], 1, [0.704174713, 0.264506713, 0.0313185738]),
        ([-40, 0, 0, 25], 0.1, [0.951242641, 0.0234849454, 0.0234849454, 0.00178746784]),
        ([0, 30], 1, [1 - 7.48609838e-13, 7.48609838e-13]),
        ([0, 30, 1e300], 1, [1 - 7.48609838e-13, 7.48609838e-13]),
    ],
)
def test_known_values(totals, rate, expected):
    probabilities = leader_probabilities([rate * total for total in totals])
    assert probabilities[: len(expected)] == pytest.approx(expected, rel=1e-8, abs=0)
    assert min(probabilities) > 0


@pytest.mark.parametrize("arms", [1, 2, 3, 1_000])
def test_equal_totals_have_equal_probabilities(arms):
    assert leader_probabilities([7.0] * arms) == pytest.approx([1 / arms] * arms, rel=1e-6)


@pytest.mark.thorough
@pytest.mark.parametrize("arms", [3, 8, 1_000])
@pytest.mark.parametrize(("spread", "lead"), [(0.1, 0), (0.1, 40), (3, 5), (20, 0)])
def test_even_tiny_probabilities_agree_with_a_fine_grid(arms, spread, lead):
    totals = np.random.default_rng(arms).normal(0, spread, arms)
    totals[0] -= lead
    least, second = np.sort(totals)[:2]
    grid = np.linspace(least - 25, second + 25, 2_001 if arms > 8 else 40_001)
    offsets = grid - totals[:, None]
    survival = stats.laplace.sf(offsets)
    integrands = stats.laplace.pdf(offsets) / survival * survival.prod(axis=0)
    expected = integrate.simpson(integrands, x=grid)
    tolerance = 1e-3 if arms > 8 else 1e-6
    assert leader_probabilities(totals.tolist()) == pytest.approx(expected, rel=tolerance, abs=0)

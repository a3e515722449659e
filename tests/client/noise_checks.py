"""The statistical tests that every SDK's mechanisms must pass.

The noise cannot be seeded. Each test raises a false alarm with a chance of about `ALARM`.
"""

import math
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from scipy import stats

ALARM = 1e-6
DRAWS = 10_000
STEPS = 1024
MECHANISMS = ["laplace", "one-bit"]


def exact_law(mechanism, epsilon, outcome):
    """The chances of a set of integers that holds all but 1e-13 of the mass."""
    if mechanism == "one-bit":
        one = (1 + outcome * math.expm1(epsilon)) / (math.exp(epsilon) + 1)
        return np.array([0, 1]), np.array([1 - one, one])
    reach = math.ceil(30 * STEPS / epsilon)
    values = np.arange(-reach, STEPS + reach)
    below, upward = divmod(outcome * STEPS, 1)
    noise = stats.dlaplace(epsilon / STEPS)
    return values, (1 - upward) * noise.pmf(values - below) + upward * noise.pmf(values - below - 1)


def fit(reports, mechanism, epsilon, outcome):
    """The p-value of a chi-squared test on up to 40 bins."""
    values, chances = exact_law(mechanism, epsilon, outcome)
    edges = np.unique(values[np.searchsorted(np.cumsum(chances), np.linspace(0.025, 0.975, 39))])
    expected = np.bincount(np.searchsorted(edges, values), chances)
    seen = np.bincount(np.searchsorted(edges, reports), minlength=len(expected))
    return stats.chisquare(seen, expected / expected.sum() * len(reports)).pvalue


def proven_epsilon(lows, highs):
    """A lower bound on the true ε, from the reports of the two extreme outcomes.

    It is the largest log-ratio of Clopper–Pearson bounds over a few events, fixed beforehand.
    """
    lows, highs = np.array(lows), np.array(highs)
    events = [(highs >= cut, lows >= cut) for cut in (1, STEPS, 2 * STEPS)]
    events += [(lows <= cut, highs <= cut) for cut in (0, -STEPS)]
    events += [(lows % 2 == 0, highs % 2 == 0), (highs % 2 == 1, lows % 2 == 1)]

    def bounds(hits):
        return stats.binomtest(int(hits.sum()), len(hits)).proportion_ci(1 - ALARM / len(events))

    return math.log(max(bounds(often).low / bounds(seldom).high for often, seldom in events))


def subset_fit(reports, epsilon, symbols, size, pair, outcome):
    """The p-value of a chi-squared test over every subset that can be reported."""
    subsets = list(combinations(range(symbols), size))
    law = np.zeros(len(subsets))
    for own, share in (2 * pair, 1 - outcome), (2 * pair + 1, outcome):
        weights = np.exp([epsilon * (own in subset) for subset in subsets])
        law += share * weights / weights.sum()
    seen = Counter(tuple(at for at, bit in enumerate(one) if bit == "1") for one in reports)
    assert {len(one) for one in reports} == {symbols}
    assert seen.keys() <= set(subsets)
    return stats.chisquare([seen[subset] for subset in subsets], law * len(reports)).pvalue


def proven_subset_epsilon(first, last):
    """A lower bound on the true ε, from the reports of the first symbol and of the last."""

    def bounds(reports, ends):
        hits = sum(one[0] + one[-1] == ends for one in reports)
        return stats.binomtest(hits, len(reports)).proportion_ci(1 - ALARM / 2)

    sides = (first, last, "10"), (last, first, "01")
    return math.log(max(bounds(a, ends).low / bounds(b, ends).high for a, b, ends in sides))


class NoiseChecks:
    """A subclass gives two fixtures, both for bounds of 0 and 1: `draw(mechanism, epsilon,
    outcome)`, and `draw_subsets(epsilon, symbols, size, pair, outcome)`."""

    @pytest.mark.parametrize("case", [(1, 8, 2, 0, 0), (1, 8, 2, 3, 1), (0.4, 8, 3, 1, 0.3)])
    def test_subsets_follow_the_exact_law(self, draw_subsets, case):
        assert subset_fit(draw_subsets(*case), *case) > ALARM

    def test_the_fit_rejects_subsets_at_twice_the_epsilon(self, draw_subsets):
        assert subset_fit(draw_subsets(2, 8, 2, 0, 0), 1, 8, 2, 0, 0) < ALARM

    def test_an_audit_of_subsets_finds_no_more_than_epsilon(self, draw_subsets):
        assert proven_subset_epsilon(draw_subsets(1, 8, 2, 0, 0), draw_subsets(1, 8, 2, 3, 1)) <= 1

    def test_the_audit_rejects_subsets_at_twice_the_epsilon(self, draw_subsets):
        assert proven_subset_epsilon(draw_subsets(2, 8, 2, 0, 0), draw_subsets(2, 8, 2, 3, 1)) > 1

    @pytest.mark.parametrize(
        ("mechanism", "epsilon", "outcome"),
        [
            ("laplace", 1, 0),
            ("laplace", 1, 1),
            ("laplace", 0.3, 0.7),
            ("laplace", 700, 0.3),  # so narrow that the rounding, and the mass at zero, show
            ("one-bit", 1, 0),
            ("one-bit", 1, 1),
            ("one-bit", 2.3, 0.3),
        ],
    )
    def test_reports_follow_the_exact_law(self, draw, mechanism, epsilon, outcome):
        assert fit(draw(mechanism, epsilon, outcome), mechanism, epsilon, outcome) > ALARM

    @pytest.mark.parametrize("mechanism", MECHANISMS)
    def test_the_fit_rejects_half_the_noise(self, draw, mechanism):
        assert fit(draw(mechanism, 2, 0), mechanism, 1, 0) < ALARM

    @pytest.mark.parametrize("mechanism", MECHANISMS)
    def test_an_audit_finds_no_more_than_epsilon(self, draw, mechanism):
        assert proven_epsilon(draw(mechanism, 1, 0), draw(mechanism, 1, 1)) <= 1

    @pytest.mark.parametrize("mechanism", MECHANISMS)
    def test_the_audit_rejects_half_the_noise(self, draw, mechanism):
        assert proven_epsilon(draw(mechanism, 2, 0), draw(mechanism, 2, 1)) > 1

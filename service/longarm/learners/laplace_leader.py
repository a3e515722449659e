"""The probability that each arm leads once every total has had standard Laplace noise added.

With the noise's density f and survival function S, w_i = ∫ f(x − L_i) ∏_{j≠i} S(x − L_j) dx.
Small probabilities keep their relative accuracy, because their inverses become weights.

>>> [round(p, 6) for p in leader_probabilities([0.0, 1.0, 3.0])]
[0.704175, 0.264507, 0.031319]
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

# An arm further behind is treated as this far behind, so that no probability underflows to 0.
_LARGEST_GAP = 300.0

# The integrand has a kink at each total, and at least halves there: later kinks do not matter.
_KINKS = 24

# Panels are narrow where the integrand turns, and widen along its exponential tails.
_EDGES_BEFORE_LEADER = np.array([-24.0, -11.0, -4.0])
_EDGES_AROUND_RIVALS = np.array([-14.0, -6.0, -2.0, 0.5, 2.0, 3.2, 4.5, 7.0, 11.0, 17.0, 26.0])
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(8)
_UNIT_NODES, _UNIT_WEIGHTS = (_NODES + 1) / 2, _WEIGHTS / 2


def leader_probabilities(totals: Sequence[float]) -> list[float]:
    """Returns, for each total, the probability that it is the least after the noise."""
    least = min(totals)
    gaps = [min(total - least, _LARGEST_GAP) for total in totals]
    if len(gaps) > 2:
        probabilities = _integrate(np.array(gaps))
    else:
        probabilities = [(2 + gap) * math.exp(-gap) / 4 for gap in gaps]
    leader = gaps.index(0.0)
    probabilities[leader] = 0.0
    probabilities[leader] = 1 - math.fsum(probabilities)
    return probabilities


def _integrate(gaps: NDArray[np.float64]) -> list[float]:
    """Gauss-Legendre quadrature of the hazard f/S times ∏ S; meant for all but the leader."""
    points, weights = _quadrature(np.sort(gaps))
    growth = np.exp(-gaps)[:, None] * np.exp(points)
    below = np.minimum(growth, 1.0)
    remainder = 2.0 - below
    all_survive = (remainder / np.maximum(growth, 1.0) * 0.5).prod(axis=0)
    probabilities: list[float] = ((below / remainder) @ (all_survive * weights)).tolist()
    return probabilities


def _quadrature(
    sorted_gaps: NDArray[np.float64],
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    # Together, the leader's rivals behave like one arm at their soft minimum.
    rivals = -math.log(np.exp(-sorted_gaps[1:]).sum())
    edges = np.concatenate(
        (
            _EDGES_BEFORE_LEADER + min(rivals, 0.0),
            _EDGES_AROUND_RIVALS + rivals,
            sorted_gaps[:_KINKS],
        )
    )
    edges.sort()
    widths = (edges[1:] - edges[:-1])[:, None]
    return (edges[:-1, None] + widths * _UNIT_NODES).ravel(), (widths * _UNIT_WEIGHTS).ravel()

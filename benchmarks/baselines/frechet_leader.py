"""The probability that each arm leads once Fréchet noise of shape 2 is taken off every total.

The noise has P(r ≤ x) = exp(−1/x²). With λ as each arm's gap to the least total,
w_i = ∫ 2 (z + λ_i)⁻³ exp(−Σ_j (z + λ_j)⁻²) dz over z > 0.
"""

import math
from collections.abc import Sequence

import numpy as np

# The integrand is smooth in ln z and dies at both ends, which suits the trapezoid rule.
_STEP = 0.25
_START = 0.2
_REACH = 100


def frechet_probabilities(totals: Sequence[float]) -> list[float]:
    gaps = np.array(totals) - min(totals)
    end = _REACH * (gaps.max() + math.sqrt(len(gaps)))
    points = np.exp(np.arange(math.log(_START), math.log(end), _STEP))
    inverses = 1 / (gaps[:, np.newaxis] + points)
    squares = inverses * inverses
    weights = (squares * inverses) @ (points * np.exp(-squares.sum(axis=0)))
    probabilities: list[float] = (weights / weights.sum()).tolist()
    return probabilities

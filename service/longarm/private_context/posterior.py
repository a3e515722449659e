"""Each arm's probability of being the best in each cell, with what the cells share taken in.

An arm's effect is the sum of three normal parts: one for everybody, one for each value of each key,
and one of the cell's own. How large each is, nobody knows, so the posterior is an average over a
few sizes, weighted by how well they explain the reports. A useless context then costs little.
"""

from itertools import product

import numpy as np

from longarm.common.arrays import Floats, Ints
from longarm.private_context.cells import Cells
from longarm.private_context.sums import SQUARES, TOTAL, WEIGHT, CellSums

_EFFECT_SIZES = 0.005, 0.015, 0.045, 0.135
"""Standard deviations of an arm's effect, on a range of 1."""
_VARIANCE_SPLITS = (0.9, 0.05, 0.05), (0.2, 0.7, 0.1), (0.1, 0.1, 0.8)
"""Between everybody, the keys' values and the cell."""
_DRAWS = 4_000
_NOMINAL_WEIGHT = 100
"""The noise that a table predicts counts as much as this much precision of measured noise."""


def best_probabilities(
    sums: CellSums,
    cells: Cells,
    shares: Floats,
    arms: Ints,
    sign: int,
    generator: np.random.Generator,
) -> Floats:
    """`[cell, arm]`. `arms` are places in the sums, and past their end for an arm that is new."""
    count = max(len(sums.arms), int(arms.max()) + 1)
    precision, gradient = _likelihood(sums, shares, count)
    fits = []
    for size, split in product(_EFFECT_SIZES, _VARIANCE_SPLITS):
        prior = size**2 * _correlations(cells, split)
        root = np.linalg.cholesky(precision + np.kron(np.linalg.inv(prior), np.eye(count)))
        whitened = np.linalg.solve(root, gradient)
        penalty = np.log(root.diagonal()).sum() + count * np.linalg.slogdet(prior)[1] / 2
        fits.append((whitened @ whitened / 2 - penalty, root, whitened))
    evidence = np.array([fit[0] for fit in fits])
    weights = np.exp(evidence - evidence.max())
    wins = np.zeros((len(cells), len(arms)))
    for weight, (_, root, whitened) in zip(weights / weights.sum(), fits, strict=True):
        draws = round(_DRAWS * weight)
        noise = generator.normal(size=(len(whitened), draws))
        effects = np.linalg.solve(root.T, whitened[:, None] + noise)
        best = (sign * effects.reshape(len(cells), count, draws)[:, arms]).argmax(axis=1)
        wins += (best[:, None] == np.arange(len(arms))[:, None]).sum(axis=2)
    found: Floats = wins / wins.sum(axis=1, keepdims=True)
    return found


def _likelihood(sums: CellSums, shares: Floats, count: int) -> tuple[Floats, Floats]:
    """The precision matrix and the gradient at 0, over `[cell, arm]`. Only gaps are measured."""
    cells, known = len(shares), len(sums.arms)
    pairs, own = (one[:, :, :cells].sum(axis=0) for one in (sums.by_pair, sums.by_arm))
    measured, predicted = own[SQUARES].sum(axis=1), own[WEIGHT].sum(axis=1)
    noise = (measured + _NOMINAL_WEIGHT) / (predicted + _NOMINAL_WEIGHT)
    precision, gradient = np.zeros((cells, count, cells, count)), np.zeros((cells, count))
    for cell, weights in enumerate(pairs[WEIGHT]):
        laplacian = np.diag(weights.sum(axis=1)) - weights
        precision[cell, :known, cell, :known] = laplacian * shares[cell] ** 2 / noise[cell]
    gradient[:, :known] = pairs[TOTAL].sum(axis=2) * (shares / noise)[:, None]
    return precision.reshape(cells * count, -1), gradient.ravel()


def _correlations(cells: Cells, split: tuple[float, float, float]) -> Floats:
    values = cells.members[[group for groups in cells.groups_of.values() for group in groups]]
    shared_values = values.T @ values / len(cells.groups_of)
    found: Floats = split[0] + split[1] * shared_values + split[2] * np.eye(len(cells))
    return found

"""Estimates what the clipped-off outliers add to each arm's mean.

A single glitch adds nothing, and a tail that all arms share adds the same to each. Outliers are
counted in bands, by side and by size: from 1 radius to 4, from 4 to 16, and so on.
"""

import math

import numpy as np

from longarm.learners.auto.arrays import TINY, Array, Indices, Mask
from longarm.learners.auto.constants import C

SIZES = 8
BANDS = 2 * SIZES
"""The bands of low losses come first. Each side runs from the smallest size to an unbounded one."""

_FADED = 0.01
"""A count that has faded below this is ignored."""
_SIZE = np.tile(np.arange(SIZES), 2)
_SIDE = np.repeat([0, 1], SIZES)
_THIS_FAR = ((_SIDE[:, None] == _SIDE) & (_SIZE[:, None] >= _SIZE)).astype(float)
"""Multiplying by this matrix counts the outliers that are in each band or beyond it."""
_lgamma = np.vectorize(math.lgamma, otypes=[float])


def band_of(residuals: Array, radius: float) -> Indices:
    sizes = np.log(np.maximum(np.abs(residuals) / radius, 1)) / math.log(C.band_ratio)
    bands: Indices = np.minimum(sizes, SIZES - 1).astype(int) + SIZES * (residuals > 0)
    return bands


def surprise(counts: Array, pulls: Array) -> Array:
    """Returns, by arm and window, the log likelihood ratio that outliers are more or less common in
    the window than in the arm's whole record."""
    ratios = np.zeros(pulls.shape)
    if not (arms := counts[:, -1, _SIZE > 0].any(axis=1)).any():
        return ratios
    seen, pulls = counts[arms] @ _THIS_FAR[:, _SIZE > 0] + TINY, pulls[arms]
    share = np.clip(pulls / (pulls[:, -1:] + TINY), 1e-9, 1 - 1e-9)[..., None]
    total = seen[:, -1:]
    rest = np.maximum(total - seen, TINY)
    ratio = seen * np.log(seen / total / share) + rest * np.log(rest / total / (1 - share))
    ratios[arms] = np.maximum(ratio.max(axis=2), 0)
    return ratios


def effects(
    counts: Array, excess: Array, pulls: Array, contamination: float, repeat_rate: float
) -> tuple[Array, Array]:
    """Returns the mean and the variance of what each arm's tail adds to its mean.

    In each band an arm has either the pooled rate of outliers or a rate of its own. The two cases
    are weighted by their posterior probabilities.
    """
    pulls = pulls[:, None]
    believed = _believed(counts, pulls, contamination, repeat_rate)
    if not believed.any():
        return np.zeros(len(counts)), np.zeros(len(counts))
    counts, excess = counts[:, believed], excess[:, believed]
    # Arms with many pulls get equal weight, or the leader alone would set the pooled rate.
    pool_weights = 1 / (pulls + C.pooling_pulls)
    rate = (counts * pool_weights).sum(axis=0) / (pulls * pool_weights).sum()
    size = excess.sum(axis=0) / counts.sum(axis=0)
    shape, exposure = counts + C.tail_shape, pulls + C.tail_shape / rate
    if_own = _lgamma(shape) - shape * np.log(exposure) - math.lgamma(C.tail_shape)
    if_own += C.tail_shape * np.log(C.tail_shape / rate) + min(
        0, math.log(C.arms_with_tails / len(pulls))
    )
    own = (1 + np.tanh((if_own - counts * np.log(rate) + pulls * rate) / 2)) / 2
    own_effect = (excess + size) / (counts + 1) * shape / exposure
    difference = own_effect - rate * size
    variances = own * (own_effect**2 / shape + (1 - own) * difference**2)
    # The posterior is skewed, and only the possibility of a lower loss is a reason to explore.
    return (own * difference).sum(axis=1) + rate @ size, variances @ np.where(
        size < 0, 1, C.bad_tail_exploration
    )


def _believed(counts: Array, pulls: Array, contamination: float, repeat_rate: float) -> Mask:
    """Marks the bands that repeat in some arm, and hold more outliers than false feedback explains.

    Good outliers need fewer repeats. Believing them sends traffic to the arm, which soon shows
    whether they were real.
    """
    this_far = counts @ _THIS_FAR
    patience = C.tail_patience * C.bad_tail_patience**_SIDE * (_SIZE + 1)
    # Where arms do not come back, a name may be only a position in the request, and no later pull
    # would correct a wrong belief. So more repeats are needed.
    needed = (
        C.tail_repeats * _SIZE
        + patience * np.sqrt(pulls)
        + C.one_off_arm_repeats * (1 - repeat_rate)
    )
    repeats = (this_far > needed).any(axis=0)
    false = contamination * pulls.sum()
    believed: Mask = repeats & (this_far.sum(axis=0) > 2 * (false + math.sqrt(false)))
    believed &= counts.sum(axis=0) > _FADED
    return believed

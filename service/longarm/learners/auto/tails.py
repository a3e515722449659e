"""What outliers add to each arm's mean: nothing for a glitch, or for a tail that all arms share.

Outliers are tallied in bands, by side and size: from 1 radius to 4, from 4 to 16, and so on.
"""

import math

import numpy as np

from longarm.learners.auto.arrays import TINY, Array, Indices, Mask
from longarm.learners.auto.constants import C

SIZES = 8
BANDS = 2 * SIZES
"""Good news first, and then bad; each from the smallest size to the largest, which has no end."""

_SIZE = np.tile(np.arange(SIZES), 2)
_SIDE = np.repeat([0, 1], SIZES)
_THIS_FAR = ((_SIDE[:, None] == _SIDE) & (_SIZE[:, None] >= _SIZE)).astype(float)
_lgamma = np.vectorize(math.lgamma, otypes=[float])


def band_of(residuals: Array, radius: float) -> Indices:
    sizes = np.log(np.maximum(np.abs(residuals) / radius, 1)) / math.log(C.spacing)
    bands: Indices = np.minimum(sizes, SIZES - 1).astype(int) + SIZES * (residuals > 0)
    return bands


def surprise(counts: Array, pulls: Array) -> Array:
    """By arm and window, in deviations: how far its outliers are from the longest window's rate."""
    deviations = np.zeros(pulls.shape)
    arms = counts[:, -1, _SIZE > 0].any(axis=1)
    seen, pulls = counts[arms] @ _THIS_FAR[:, _SIZE > 0] + TINY, pulls[arms]
    share = np.clip(pulls / (pulls[:, -1:] + TINY), 1e-9, 1 - 1e-9)[..., None]
    total = seen[:, -1:]
    rest = np.maximum(total - seen, TINY)
    ratio = seen * np.log(seen / total / share) + rest * np.log(rest / total / (1 - share))
    deviations[arms] = np.sqrt(2 * np.maximum(ratio.max(axis=2), 0))
    return deviations


def effects(
    counts: Array, excess: Array, pulls: Array, contamination: float, familiarity: float
) -> tuple[Array, Array]:
    """For each arm, the mean and the variance of what its tail adds beyond the pooled tail.

    In each band an arm has either the pooled rate or one of its own, as its count makes likely.
    """
    pulls = pulls[:, None]
    believed = _believed(counts, pulls, contamination, familiarity)
    if not believed.any():
        return np.zeros(len(counts)), np.zeros(len(counts))
    counts, excess = counts[:, believed], excess[:, believed]
    # Arms with many pulls count alike towards the pooled rate, or it would be the leader's.
    voices = 1 / (pulls + C.short)
    rate = (counts * voices).sum(axis=0) / (pulls * voices).sum()
    size = excess.sum(axis=0) / counts.sum(axis=0)
    shape, exposure = counts + C.tail_shape, pulls + C.tail_shape / rate
    if_own = _lgamma(shape) - shape * np.log(exposure) - math.lgamma(C.tail_shape)
    if_own += C.tail_shape * np.log(C.tail_shape / rate) + min(0, math.log(C.few_arms / len(pulls)))
    own = (1 + np.tanh((if_own - counts * np.log(rate) + pulls * rate) / 2)) / 2
    own_effect = (excess + size) / (counts + 1) * shape / exposure
    difference = own_effect - rate * size
    variances = own * (own_effect**2 / shape + (1 - own) * difference**2)
    # The posterior is skewed, and only its hopeful side is a reason to explore.
    return (own * difference).sum(axis=1), variances @ np.where(size < 0, 1, 1 / C.spacing)


def _believed(counts: Array, pulls: Array, contamination: float, familiarity: float) -> Mask:
    """Bands that repeat in some arm, and hold more outliers than lies could account for.

    Good news gets longer to repeat: to believe it is to play the arm, which settles the matter.
    """
    this_far = counts @ _THIS_FAR
    patience = C.tail_patience * C.spacing**_SIDE * (_SIZE + 1)
    # Where arms keep changing, a name may be a mere slot, and no forced pull would right a belief.
    needed = C.tail_repeats * _SIZE + patience * np.sqrt(pulls) + C.run / 2 * (1 - familiarity)
    repeats = (this_far > needed).any(axis=0)
    lies = contamination * pulls.sum()
    believed: Mask = repeats & (this_far.sum(axis=0) > 2 * (lies + math.sqrt(lies)))
    believed &= counts.sum(axis=0) > 1 / C.short
    return believed

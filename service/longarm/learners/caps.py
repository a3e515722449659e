"""Keeps each arm's probability within its `max_share`."""

from collections.abc import Sequence

import numpy as np

from longarm.learners.base import SubsetDistribution
from longarm_client._caps import within_caps

_MOST_PASSES = 8
_ROUNDING = 1e-12


def capped(
    probabilities: Sequence[float], caps: Sequence[float], among: SubsetDistribution
) -> Sequence[float]:
    """Moves each arm's excess over its cap to where the learner would send it without that arm.

    Scaling up the other arms would not work, because a learner that is sure of the best arm gives
    the second best no more than the worst.
    """
    if sum(caps) <= 1:
        return within_caps(probabilities, caps)
    shares, most = np.array(probabilities), np.array(caps)
    for _ in range(_MOST_PASSES):
        excess = np.maximum(shares - most, 0).sum()
        shares = np.minimum(shares, most)
        if excess <= _ROUNDING:
            return list(shares.tolist())
        free = np.flatnonzero(most - shares)
        shares[free] += excess * np.array(among(free.tolist()))
    return within_caps(shares.tolist(), caps)

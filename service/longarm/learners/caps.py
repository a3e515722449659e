"""Holding a distribution within its arms' `max_share`."""

from collections.abc import Sequence

import numpy as np

from longarm.learners.base import SubsetDistribution
from longarm_client._caps import within_caps

_MOST_QUESTIONS = 8
_ROUNDING = 1e-12


def capped(
    probabilities: Sequence[float], caps: Sequence[float], among: SubsetDistribution
) -> Sequence[float]:
    """What an arm has over its cap goes where the learner would send it, were that arm not there.

    Scaling up the others would not do: a learner that is sure of the best arm gives the second
    best no more than the worst.
    """
    if sum(caps) <= 1:
        return within_caps(probabilities, caps)
    shares, most = np.array(probabilities), np.array(caps)
    for _ in range(_MOST_QUESTIONS):
        excess = np.maximum(shares - most, 0).sum()
        shares = np.minimum(shares, most)
        if excess <= _ROUNDING:
            return list(shares.tolist())
        free = np.flatnonzero(most - shares)
        shares[free] += excess * np.array(among(free.tolist()))
    return within_caps(shares.tolist(), caps)

"""Holding a distribution within its arms' `max_share`."""

from collections.abc import Sequence

import numpy as np

from longarm.learners.base import SubsetDistribution

_MOST_QUESTIONS = 8
_ROUNDING = 1e-12


def capped(
    probabilities: Sequence[float], caps: Sequence[float], among: SubsetDistribution
) -> Sequence[float]:
    """What an arm has over its cap goes where the learner would send it, were that arm not there.

    Scaling up the others would not do: a learner that is sure of the best arm gives the second
    best no more than the worst.
    """
    shares, most = np.array(probabilities), np.array(caps)
    if most.sum() <= 1:
        return list((most / most.sum()).tolist())
    for question in range(_MOST_QUESTIONS + 1):
        excess = np.maximum(shares - most, 0).sum()
        shares = np.minimum(shares, most)
        if excess <= _ROUNDING:
            break
        room = most - shares
        if question < _MOST_QUESTIONS:
            free = np.flatnonzero(room)
            shares[free] += excess * np.array(among(free.tolist()))
        else:
            shares = np.minimum(shares + excess * room / room.sum(), most)
    return list(shares.tolist())

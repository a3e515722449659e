"""From beliefs to probabilities: play the arms that may be best, and force some pulls of all.

No belief can account for a tail that has not shown itself, or for a change in an arm that is never
played. So each arm gets some pulls, whatever is believed of it: many at first, then a trickle.
"""

import math

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

_AT_ONCE = 55.0
_LATER = 0.07
_FEW_ARMS = 8
_TRICKLE = 0.004
_PULLS_PER_E_FOLD = 4.0

# A verdict needs more outcomes of a worse arm than learning does. So some traffic is always spread
# evenly, and more goes to the arms that are not yet so many deviations behind that it is proven.
# That is dear, so it is spent in full only where one or two are left, and a verdict is in reach.
_ALWAYS = 0.01
_UNTIL_PROVEN = 0.07
_PROVEN = 6.5

MOST_CREDIT = 28.0
"""Pulls beyond the forced ones count for this many at most, so a former leader soon gets more."""

FORCED_AFTER_A_CHANGE = 12.0

LEAST_FAMILIARITY = 0.01
"""Even where no arm seems to come back, what is known of one by its name counts this much."""


def forced(outcomes: int, arms: int) -> float:
    """The forced pulls of each arm so far. With many arms, each gets fewer.

    Most come at once: they cost the same whenever they are made, and pay off only afterwards.
    """
    at_once = _AT_ONCE * math.sqrt(min(1.0, _FEW_ARMS / arms))
    age = outcomes / (at_once * arms)
    return at_once * (_LATER * math.log1p(age) - math.expm1(-age))


def trickle(outcomes: int, arms: int) -> float:
    return _TRICKLE * outcomes / arms


def worth_of_a_pull(gap: float) -> float:
    """An arm close to the best, in standard deviations, is cheap to try, and so is tried more."""
    return (gap + 0.02) / (gap + 0.15)


def urgency(remaining: float) -> float:
    """The part of its even share that an arm is sure to get, with this many forced pulls to go."""
    return math.exp(min(0.0, remaining / _PULLS_PER_E_FOLD))


def restraint(stakes: float) -> float:
    """Where the context matters, by this many deviations, it spreads the pulls by itself."""
    return max(0.05, 1 / (1 + (8 * stakes) ** 2))


def chances(means: Array, variances: Array, urgencies: Array, familiarity: float) -> list[float]:
    """Each arm's weight falls like the Gaussian chance that it beats the leader.

    This stands in for Thompson sampling, whose probabilities have no closed form. Doubt about the
    leader is the same doubt for all its rivals, so it counts for no more than a rival's own.
    """
    leader = means.argmin()
    doubts = variances + np.minimum(variances, variances[leader]) / 2
    behind = (means - means[leader]) / np.sqrt(doubts)
    weights = np.exp(-behind * (1.1 + 0.75 * behind))
    floors = np.maximum(urgencies, _ALWAYS) / len(means)
    unproven = behind < _PROVEN
    unproven[leader] = False
    if count := np.count_nonzero(unproven):
        room = min(_UNTIL_PROVEN * familiarity * min(count, 16 / count**3), 1 - floors.sum())
        floors += unproven * np.maximum(room / count - floors, 0)
    shares = floors + weights * (max(0.0, 1 - floors.sum()) / weights.sum())
    probabilities: list[float] = np.minimum(shares, 1.0).tolist()
    return probabilities

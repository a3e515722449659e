"""From beliefs to probabilities. Each array has a row for an offer, and a column for an arm."""

from typing import NamedTuple

import numpy as np

from longarm.learners.auto.arrays import Array
from longarm.learners.auto.constants import C


class Outlook(NamedTuple):
    means: Array
    variances: Array
    noises: Array
    explored: Array
    probes: Array


def chances(outlook: Outlook, need: float, need_of_proof: Array | float, softness: float) -> Array:
    """An arm's weight falls with how far its optimistic loss trails the leader's.

    The needs, from 0 to 1, are for the pulls that are forced whatever is believed.
    """
    means, variances, noises, explored, probes = outlook
    hopes = means - C.optimism * np.sqrt(variances)
    leaders = np.arange(len(means)), hopes.argmin(axis=1)
    # Doubt about the leader is the same doubt for all rivals, so it counts for no more than theirs.
    doubts = variances + np.minimum(variances, variances[leaders][:, None])
    behind = np.minimum((hopes - hopes[leaders][:, None]) / (softness * np.sqrt(doubts)), 30)
    weights = np.exp(-behind * behind / 2)

    # A change in an arm is seen only if it is played, and a small one takes more pulls.
    gaps = (means - means.min(axis=1, keepdims=True)) ** 2 / noises
    floors = np.maximum(need * C.floor / (1 + gaps), C.least_floor) / means.shape[1]
    floors += probes
    # A verdict needs more outcomes of a worse arm than learning does. That is dear, so it is spent
    # in full only where one or two rivals are left, and a verdict is in reach.
    unproven = gaps * explored < C.proven**2
    unproven[leaders] = False
    rivals = np.maximum(unproven.sum(axis=1, keepdims=True), 2)
    floors = np.maximum(floors, unproven * need_of_proof * C.rival * (2 / rivals) ** 4)
    rest = (1 - floors.sum(axis=1, keepdims=True)) / weights.sum(axis=1, keepdims=True)
    probabilities: Array = np.minimum(floors + weights * rest, 1.0)
    return probabilities

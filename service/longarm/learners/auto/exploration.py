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
    pulls: Array


class Setting(NamedTuple):
    need: float
    """From 0 to 1, for the pulls that are forced whatever is believed."""
    familiarity: float
    has_context: bool
    stakes: float
    """What the context gains, in deviations of the noise."""


def chances(outlook: Outlook, setting: Setting, is_segmented: bool) -> Array:
    """An arm's weight falls with how far its optimistic loss trails the leader's."""
    need, familiarity, has_context, stakes = setting
    means, variances, noises, explored, probes, pulls = outlook
    offers, arms = means.shape
    # Arms that keep changing explore by themselves, and a context varies the picks by itself.
    variances = variances * max(familiarity, 1 / C.spacing**2)
    softness = C.softness_in_context if has_context else C.softness
    hopes = means - C.optimism / (1 + min(stakes, 1)) * np.sqrt(variances)
    leaders = np.arange(offers)[:, None], hopes.argmin(axis=1, keepdims=True)
    # Doubt about the leader is the same doubt for all rivals, so it counts for no more than theirs.
    doubts = variances + np.minimum(variances, variances[leaders])
    behind = (hopes - hopes[leaders]) / np.sqrt(doubts)
    weights = np.exp(np.minimum(behind, 30 * softness) ** 2 / (-2 * softness**2))

    # A change in an arm is seen only if it is played, and a small one takes more pulls.
    gaps = (means - means.min(axis=1, keepdims=True)) ** 2 / noises
    shares = need * C.floor / arms
    # A newcomer is judged against the arm that it would replace, so that must still be played.
    incumbency = (pulls / (pulls.sum(axis=1, keepdims=True) + C.medium)) ** 2
    shares += incumbency * (need / 2 * np.exp(pulls[leaders] / -C.medium))
    floors = np.maximum(shares / (1 + gaps), C.least_floor / arms) + probes

    # A verdict needs more outcomes of a worse arm than learning does. That is dear, so it is spent
    # in full only where one or two rivals are left, and a verdict is in reach.
    if is_segmented:  # Only pulls in contexts like this one count, and each segment is a test.
        need, explored = familiarity, np.minimum(explored, noises / variances / C.spacing)
    unproven = gaps * explored < C.proven**2
    unproven[leaders] = False
    rivals = np.maximum(unproven.sum(axis=1, keepdims=True), 2)
    floors = np.maximum(floors, unproven * (need * C.rival * 2**4 / rivals**4))
    rest = (1 - floors.sum(axis=1, keepdims=True)) / weights.sum(axis=1, keepdims=True)
    probabilities: Array = np.minimum(floors + weights * rest, 1.0)
    return probabilities

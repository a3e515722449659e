"""How traffic is divided among the arms so that a verdict can be reached.

With the goal `decide`, traffic goes to the leader and to the rivals that may still be better, as in
top-two Thompson sampling (Russo, 2016). The leader's share is the square root of the sum of the
rivals' squared shares, which narrows the comparisons fastest (Glynn and Juneja, 2004).

With the goal `earn`, the learner chooses, and the arms that are not yet beaten keep a small share.
"""

import math
from collections.abc import Collection, Sequence

import numpy as np
from msgspec import Struct

from longarm.common.arrays import Bools, Floats
from longarm.verdict.comparison import LEAST_SIZE
from longarm.verdict.estimates import divide
from longarm.verdict.leader import LeaderComparison

EVEN_SHARE = 0.05
"""With `decide`, this share is always spread evenly, so that a change in any arm can show."""
PROOF_SHARE = 0.025
"""With `earn`, the rivals that are not yet beaten keep this share of the traffic between them."""
SHARE_AFTER_A_CHANGE = 0.12
"""Replaces `PROOF_SHARE` after a change in the arms, since a new winner may be needed soon."""
PROOF_OUTCOMES = 2_000
"""After this many outcomes, the rivals' share falls with the square root of the count. A gap that
is still unproven by then is small, and costs more to prove than the proof is worth."""

_STEEPNESS = 4
"""How fast a rival's weight falls as the gap to it approaches the boundary."""
_DOUBTED_WEIGHT = 0.25
"""The weight of a beaten rival that shows a hint of a change, where an open rival has up to 1. It
is small because most such hints are noise."""


class Allocation(Struct, array_like=True, frozen=True):
    weights: dict[str, float] = {}
    """By arm. An arm that is missing here has the weight 1, the most that any rival gets."""
    floor: float | None = None
    """If None, the weights alone give the probabilities. Otherwise the learner chooses, and the
    rivals whose weight is not 0 keep at least this share between them."""
    position: int = 0
    rewrites: int = 0
    """`position` and `rewrites` record the state of the log when this allocation was computed."""

    def probabilities(self, arms: Sequence[str]) -> Floats:
        weights = np.array([self.weights.get(name, 1.0) for name in arms])
        if not (total := weights.sum()):
            return np.full(len(arms), 1 / len(arms))
        found: Floats = EVEN_SHARE / len(arms) + (1 - EVEN_SHARE) * weights / total
        return found

    def floors(self, arms: Sequence[str]) -> Floats:
        is_open = np.array([self.weights.get(name, 1.0) > 0 for name in arms])
        rivals = int(is_open.sum()) - 1
        return np.where(is_open, (self.floor or 0.0) / rivals if rivals > 0 else 0.0, 0.0)


EVEN = Allocation()
LEARNERS_OWN = Allocation(floor=0.0)


def raised(probabilities: Floats, floors: Floats) -> Floats:
    """Raise each probability to its floor. The other arms give up equal shares of their excess."""
    if (probabilities >= floors).all():
        return probabilities
    excess = np.maximum(probabilities - floors, 0)
    room = 1 - floors.sum(axis=-1, keepdims=True)
    found = floors + excess * (room / excess.sum(axis=-1, keepdims=True))
    # A row that already meets its floors stays bit for bit the same, whatever the other rows need.
    return np.where((probabilities >= floors).all(axis=-1, keepdims=True), probabilities, found)


def to_decide(leader: LeaderComparison, settled: Collection[str]) -> Allocation:
    """The allocation for the goal `decide`. `settled` lists rivals that need no more traffic."""
    gaps, is_open = leader.gaps, _open(leader, settled)
    progress = np.maximum(divide(gaps.value, leader.radii), 0)
    weights = np.exp(-_STEEPNESS * np.minimum(progress, 1) ** 2) * is_open
    weights = np.where(gaps.size < LEAST_SIZE, np.maximum(weights, 0.5), weights)
    weights = divide(weights, max(weights.max(initial=0), 1.0 if leader.unseen else 0.0))
    own = max(float(np.sqrt((weights**2).sum() + len(leader.unseen))), 1.0)
    weights = np.maximum(weights, _DOUBTED_WEIGHT * leader.doubted)
    return Allocation(dict(zip(leader.rivals, weights.tolist(), strict=True)) | {leader.arm: own})


def to_earn(leader: LeaderComparison | None, settled: Collection[str] = ()) -> Allocation:
    """The allocation for the goal `earn`: a floor for the rivals that may still be better."""
    if leader is None:
        return Allocation(floor=PROOF_SHARE)
    counts = leader.table.outcomes
    outcomes = counts[-1] - (counts[leader.start - 1] if leader.start else 0)
    is_open = _open(leader, settled) | leader.doubted
    if leader.rivals and not (leader.unseen or is_open.any()):
        return LEARNERS_OWN
    closed = [leader.rivals[at] for at in np.flatnonzero(~is_open).tolist()]
    share = SHARE_AFTER_A_CHANGE if leader.changes else PROOF_SHARE
    share *= math.sqrt(PROOF_OUTCOMES / max(outcomes, PROOF_OUTCOMES))
    return Allocation(dict.fromkeys(closed, 0.0), share)


def _open(leader: LeaderComparison, settled: Collection[str]) -> Bools:
    is_settled = np.array([name in settled for name in leader.rivals], bool)
    found: Bools = ~(leader.beaten | is_settled)
    return found

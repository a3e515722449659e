"""How to spread traffic so as to reach a verdict soon.

As in top-two Thompson sampling (Russo, 2016), it goes to the leader and to the rivals that may yet
be better. The leader's share is the root of the sum of their squared shares, which is where the
comparisons narrow fastest (Glynn and Juneja, 2004; Garivier and Kaufmann, 2016).
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from longarm.statistics.intervals import divide
from longarm.statistics.leader import LEAST_SIZE, Lead

EVEN_SHARE = 0.05
"""This much is always spread evenly, so that a change in any arm can show."""

_STEEPNESS = 4


@dataclass(frozen=True, slots=True)
class Allocation:
    weights: Mapping[str, float]
    """An arm that is not named has the weight 1, which is the most that a rival gets."""

    def probabilities(self, arms: Sequence[str]) -> list[float]:
        weights = [self.weights.get(name, 1.0) for name in arms]
        total, even = sum(weights), 1 / len(arms)
        if not total:
            return [even] * len(arms)
        return [EVEN_SHARE * even + (1 - EVEN_SHARE) * weight / total for weight in weights]


EVEN = Allocation({})


def all_to_the_leader(lead: Lead) -> Allocation:
    return Allocation(dict.fromkeys(lead.rivals, 0.0))


def towards_a_verdict(lead: Lead) -> Allocation:
    gaps = lead.gaps
    if lead.was_proven or not lead.rivals:  # and is now in doubt
        return EVEN
    progress = np.maximum(divide(gaps.value, gaps.radius(lead.alphas)), 0)
    weights = np.exp(-_STEEPNESS * progress**2) * ~lead.beaten
    weights = np.where(gaps.size < LEAST_SIZE, np.maximum(weights, 0.5), weights)
    weights = divide(weights, max(weights.max(), 1.0 if lead.unseen else 0.0))
    own = float(np.sqrt((weights**2).sum() + len(lead.unseen)))
    return Allocation(dict(zip(lead.rivals, weights.tolist(), strict=True)) | {lead.arm: own})

"""Asks the learner which keys matter in the contexts of the latest requests."""

from collections.abc import Callable, Sequence

from longarm.decisions.model import Decision
from longarm.decisions.readers.learning import Learning
from longarm.learners.base import Explanation
from longarm.learners.offers import Offer

_MAX_REQUESTS = 200
_FEW_REQUESTS = 8
_MAX_ARMS = 2_000
"""The most candidate arms, summed over the requests that the learner is asked to explain."""


def explanation(learning: Learning, newest: Callable[[int], Sequence[Decision]]) -> Explanation:
    """`newest(n)` gives the latest n decisions. Only a few are read if none has a context."""
    decisions = newest(_FEW_REQUESTS)
    if any(one.choice.context for one in decisions):
        limit = min(_MAX_REQUESTS, _MAX_ARMS // max(len(one.candidates.arms) for one in decisions))
        decisions = newest(limit) if limit > _FEW_REQUESTS else decisions
    offers = [
        Offer(one.candidates.arms, one.choice.context, one.choice.pending) for one in decisions
    ]
    return learning.policy.learner.explain(offers)

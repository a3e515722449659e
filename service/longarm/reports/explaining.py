"""Asking the learner which keys of the latest requests' contexts matter."""

from collections.abc import Callable, Sequence

from longarm.decisions.model import Decision
from longarm.decisions.readers.learning import Learning
from longarm.learners.base import Explanation, Offer

_MOST_REQUESTS = 200
_FEW_REQUESTS = 8
_MOST_ARMS = 2_000
"""Over all the requests that the learner is asked to explain."""


def explanation(learning: Learning, newest: Callable[[int], Sequence[Decision]]) -> Explanation:
    """`newest` gives up to so many decisions. Only a few are read where none has a context."""
    decisions = newest(_FEW_REQUESTS)
    if any(one.choice.context for one in decisions):
        limit = min(
            _MOST_REQUESTS, _MOST_ARMS // max(len(one.candidates.arms) for one in decisions)
        )
        decisions = newest(limit) if limit > _FEW_REQUESTS else decisions
    offers = [
        Offer(one.candidates.arms, one.choice.context, one.choice.pending) for one in decisions
    ]
    return learning.policy.learner.explain(offers)

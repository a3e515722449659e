"""Passes a learner the feedback that comes before a decision settles, and later corrections."""

from collections.abc import Callable

import numpy as np

from longarm.decisions.model import OBJECTIVE, Decision, OutcomeDelta
from longarm.decisions.readers.entries import Entries
from longarm.learners.base import Learner
from longarm.learners.offers import Choice, Offer
from longarm.learners.outcomes import OpenWindow, Revision

Loss = Callable[[float], float]


def revise(learner: Learner, entries: Entries, loss: Loss) -> None:
    ended = np.where(entries.settles & entries.waits_for_window, entries.made_at, 0)
    start = 0
    for row, change in entries.changes.items():
        decision = entries.decisions[row]
        # Below the first position of a ranking, the probabilities depend on the arms drawn above.
        is_taught = entries.teaches[row] and not decision.position
        if is_taught and (revision := _revision(decision, change, loss)):
            if start < row and (latest := ended[start:row].max()):
                learner.end_windows(int(latest))
            start = row + 1
            learner.revise(revision)
    if latest := ended[start:].max(initial=0):
        learner.end_windows(int(latest))


def _revision(decision: Decision, change: OutcomeDelta, loss: Loss) -> Revision | None:
    logged, credited, window = decision.choice, change.with_stand_ins or change, None
    if change.so_far:
        before, after = change.so_far
        window = OpenWindow(decision.expires_at - decision.made_at, loss(logged.default or 0.0))
    elif OBJECTIVE in credited.before:
        before, after = credited.before[OBJECTIVE], credited.after[OBJECTIVE]
    else:
        return None
    offer = Offer(decision.candidates.arms, logged.context, logged.pending)
    choice = Choice(offer, logged.probabilities, logged.index)
    return Revision(choice, loss(before), loss(after), decision.made_at, change.at, window)

"""The life of a decision, as one pure function.

    deferred ─┬─ activated ─▶ pending ─┬─ feedback ───────────────▶ settled
              │                        └─ window ends ─┬─ default ─▶ settled
              └─ window ends ─▶ abandoned              └─ none ────▶ expired

A decision with a default, or one that sums its feedback, settles only when its window ends.
Otherwise purchases would be learned at once and zeros an hour later, and whichever arm was played
last would look best.

A backup starts as deferred, and its first feedback activates it.

Feedback that comes after it has settled changes the results, but not what the learner was taught.
"""

from collections.abc import Mapping, Sequence

from msgspec import Struct, structs

from longarm.common.errors import FeedbackConflictError, InvalidRequestError, WindowClosedError
from longarm.common.instants import Instant
from longarm.common.values import MAX_NUMBER
from longarm.decisions.model import NOTHING, OBJECTIVE, Decision, Outcomes, Received, Status

MAX_FEEDBACK_IDS = 1_000


class FeedbackGiven(Struct):
    outcomes: dict[str, float]
    scale: float | None = None
    feedback_id: str | None = None
    bounds: Mapping[str, Sequence[float] | None] = {}
    adjusts: bool = False
    """It is added to what was reported before, however reports are combined."""
    counts_late: bool = False
    """It is taken after the window too."""


class Activated:
    pass


class WindowEnded:
    pass


Event = FeedbackGiven | Activated | WindowEnded


class Transition(Struct, frozen=True):
    """The fields of a decision that an event changes, as they are afterwards."""

    status: Status
    received: Received
    expires_at: Instant | None = None
    """Only where it changes."""


Move = tuple[Decision, Transition]


def transition(decision: Decision, event: Event, now: Instant) -> Transition | None:
    """Where the event takes the decision, or None if it has been there already."""
    status = decision.status
    if isinstance(event, WindowEnded):
        ended = Transition(_final_status(decision), decision.received)
        return ended if decision.unfinished else None
    if isinstance(event, Activated):
        return _activated(decision, now) if status in (Status.DEFERRED, Status.ABANDONED) else None

    if not (new := _new_values(decision, event)):
        return None
    if not decision.is_open(now):
        status = _final_status(decision) if decision.unfinished else status
        if not event.counts_late or status is Status.ABANDONED:
            raise WindowClosedError("the decision's window has ended")
    elif status is Status.DEFERRED and decision.chosen.is_backup:
        status = Status.PENDING
    return _settled_if_complete(decision, status, _with_feedback(decision, status, event, new))


def activations(group: Sequence[Decision], now: Instant) -> list[Move]:
    """Of a whole ranking. Its backups wait for their own feedback."""
    shown = (decision for decision in group if not decision.chosen.is_backup)
    return [(one, to) for one in shown if (to := transition(one, Activated(), now))]


def is_resent(decision: Decision, feedback: FeedbackGiven) -> bool:
    """Whether this decision has had all these values, under the same `feedback_id`."""
    before = decision.received.by_id.get(feedback.feedback_id or "", {})
    return feedback.outcomes.items() <= before.items()


def _activated(decision: Decision, now: Instant) -> Transition:
    to = _settled_if_complete(decision, Status.PENDING, decision.received)
    if decision.is_open(now):
        return to
    if not decision.origin.prefetched:
        raise WindowClosedError("the decision's window has ended")
    return structs.replace(to, expires_at=max(now - decision.made_at, 0) + decision.expires_at)


def _new_values(decision: Decision, feedback: FeedbackGiven) -> dict[str, float]:
    received = decision.received
    if received is NOTHING:
        return feedback.outcomes
    if decision.sums or feedback.adjusts:
        known = received.by_id.get(feedback.feedback_id or "", {})
    elif OBJECTIVE in feedback.outcomes and received.scale != feedback.scale:
        known = {}
    else:
        known = received.outcomes | received.by_id.get(feedback.feedback_id or "", {})
    return {name: value for name, value in feedback.outcomes.items() if known.get(name) != value}


def _final_status(decision: Decision) -> Status:
    if decision.status is Status.DEFERRED:
        return Status.ABANDONED
    return Status.SETTLED if decision.waits_for_window else Status.EXPIRED


def _settled_if_complete(decision: Decision, status: Status, received: Received) -> Transition:
    complete = OBJECTIVE in received.outcomes and not decision.waits_for_window
    settles = complete and status in (Status.PENDING, Status.EXPIRED)
    return Transition(Status.SETTLED if settles else status, received)


def _with_feedback(
    decision: Decision, status: Status, feedback: FeedbackGiven, new: dict[str, float]
) -> Received:
    before, adds = decision.received, decision.sums or feedback.adjusts
    if not feedback.adjusts:
        _check_bounds("the outcome", new, feedback.bounds)
    if adds:
        totals = {name: before.outcomes.get(name, 0.0) + value for name, value in new.items()}
        _check_bounds("the sum of the reports", totals, feedback.bounds)
        if any(abs(total) > MAX_NUMBER for total in totals.values()):
            raise InvalidRequestError(
                f"the sum of the reports may be at most {MAX_NUMBER:.0e} in size"
            )
    elif not before.outcomes.keys().isdisjoint(new):
        raise FeedbackConflictError("this decision already has another outcome")
    outcomes = before.outcomes | (totals if adds else new)
    by_id = _with_id(before.by_id, feedback.feedback_id, new)
    if status is not Status.SETTLED:
        return Received(outcomes, feedback.scale or before.scale, by_id)
    return Received(outcomes, before.scale, by_id, before.settled_with)


def _with_id(
    by_id: dict[str, dict[str, float]], feedback_id: str | None, new: dict[str, float]
) -> dict[str, dict[str, float]]:
    if feedback_id is None:
        return by_id
    if not (earlier := by_id.get(feedback_id, {})).keys().isdisjoint(new):
        raise FeedbackConflictError("feedback_id: it was first sent with another value")
    if not earlier and len(by_id) >= MAX_FEEDBACK_IDS:
        raise InvalidRequestError(f"feedback_id: a decision takes {MAX_FEEDBACK_IDS} at most")
    return by_id | {feedback_id: earlier | new}


def _check_bounds(
    what: str, values: Outcomes, bounds: Mapping[str, Sequence[float] | None]
) -> None:
    for name, value in values.items():
        if (own := bounds.get(name)) and not own[0] <= value <= own[1]:
            setting = f"metrics.{name}" if name else "feedback"
            raise InvalidRequestError(f"{what} is outside {setting}.bounds, {list(own)}")

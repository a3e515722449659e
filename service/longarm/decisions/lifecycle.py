"""The life of a decision, as one pure function.

    deferred ─┬─ activated ─▶ pending ─┬─ feedback ───────────────▶ settled
              │                        └─ window ends ─┬─ default ─▶ settled
              └─ window ends ─▶ abandoned              └─ none ────▶ expired

A decision with a default, or one that sums its feedback, settles only when its window ends.
Otherwise purchases would be learned at once and zeros an hour later, and whichever arm was played
last would look best.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from longarm.common.errors import FeedbackConflictError, InvalidRequestError, WindowClosedError
from longarm.common.instants import Instant
from longarm.common.values import MAX_NUMBER
from longarm.decisions.model import OBJECTIVE, Decision, Received, Status

MAX_FEEDBACK_IDS = 1_000


@dataclass(slots=True)
class FeedbackGiven:
    outcomes: dict[str, float]
    scale: float | None = None
    feedback_id: str | None = None
    bounds: Sequence[float] | None = None
    """Those of the objective."""


class Activated:
    pass


class WindowEnded:
    pass


Event = FeedbackGiven | Activated | WindowEnded


class Transition(NamedTuple):
    """The fields of a decision that an event changes, as they are afterwards."""

    status: Status
    received: Received


def transition(decision: Decision, event: Event, now: Instant) -> Transition | None:
    """Where the event takes the decision, or None if it has been there already."""
    if _is_repeat(decision, event):
        return None
    status, received = decision.status, decision.received
    if isinstance(event, WindowEnded):
        return Transition(_final_status(decision), received)
    if not decision.is_open(now):
        raise WindowClosedError("the decision's window has ended")

    if isinstance(event, Activated):
        status = Status.PENDING
    else:
        _check_bounds("the outcome", event.outcomes.get(OBJECTIVE), event.bounds)
        received = _summed(received, event) if decision.sums else _first(received, event)
    complete = OBJECTIVE in received.outcomes and not decision.waits_for_window
    return Transition(Status.SETTLED if complete and status is Status.PENDING else status, received)


def _is_repeat(decision: Decision, event: Event) -> bool:
    if isinstance(event, WindowEnded):
        return not decision.unfinished
    if isinstance(event, Activated):
        return decision.status not in (Status.DEFERRED, Status.ABANDONED)
    received = decision.received
    if decision.sums:
        return received.by_id.get(event.feedback_id or "") == event.outcomes
    return event.outcomes.items() <= received.outcomes.items() and received.scale == event.scale


def _final_status(decision: Decision) -> Status:
    if decision.status is Status.DEFERRED:
        return Status.ABANDONED
    return Status.SETTLED if decision.waits_for_window else Status.EXPIRED


def _first(before: Received, feedback: FeedbackGiven) -> Received:
    if not before.outcomes.keys().isdisjoint(feedback.outcomes):
        raise FeedbackConflictError("this decision already has another outcome")
    return Received(before.outcomes | feedback.outcomes, feedback.scale)


def _summed(before: Received, feedback: FeedbackGiven) -> Received:
    totals = {name: before.outcomes.get(name, 0.0) + v for name, v in feedback.outcomes.items()}
    _check_bounds("the sum of the reports", totals.get(OBJECTIVE), feedback.bounds)
    if any(abs(total) > MAX_NUMBER for total in totals.values()):
        raise InvalidRequestError(f"the sum of the reports may be at most {MAX_NUMBER:.0e} in size")
    by_id = before.by_id
    if feedback.feedback_id is not None:
        if feedback.feedback_id in by_id:
            raise FeedbackConflictError("feedback_id: it was first sent with another value")
        if len(by_id) >= MAX_FEEDBACK_IDS:
            raise InvalidRequestError(f"feedback_id: a decision takes {MAX_FEEDBACK_IDS} at most")
        by_id = by_id | {feedback.feedback_id: feedback.outcomes}
    return Received(before.outcomes | totals, feedback.scale or before.scale, by_id)


def _check_bounds(what: str, value: float | None, bounds: Sequence[float] | None) -> None:
    if bounds and value is not None and not bounds[0] <= value <= bounds[1]:
        raise InvalidRequestError(f"{what} is outside feedback.bounds, {list(bounds)}")

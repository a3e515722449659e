"""The life of a decision, as one pure function.

    deferred ─┬─ activated ─▶ pending ─┬─ a report ───────────────▶ settled
              │                        └─ window ends ─┬─ default ─▶ settled
              └─ window ends ─▶ abandoned              └─ none ────▶ expired

A decision with a default, or one that sums its reports, settles only when its window ends.
Otherwise purchases would be learned at once and zeros an hour later, and whichever arm was played
last would look best.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from longarm.common.errors import FeedbackConflictError, InvalidRequestError, WindowClosedError
from longarm.common.instants import Instant
from longarm.common.values import MAX_NUMBER
from longarm.decisions.model import Decision, Status

MAX_NAMED_REPORTS = 1_000


@dataclass(slots=True)
class Reported:
    value: float
    scale: float | None = None
    feedback_id: str | None = None
    bounds: Sequence[float] | None = None


class Activated:
    pass


class WindowEnded:
    pass


Event = Reported | Activated | WindowEnded


class Progress(NamedTuple):
    """The fields of a decision that an event can change."""

    status: Status
    reported: float | None
    scale: float | None
    reports: dict[str, float] | None


def advance(decision: Decision, event: Event, now: Instant) -> Progress | None:
    """Where the event takes the decision, or None if it has been there already."""
    if _is_repeat(decision, event):
        return None
    status, heard = decision.status, (decision.reported, decision.scale, decision.reports)
    if isinstance(event, WindowEnded):
        return Progress(_final_status(decision), *heard)
    if not decision.is_open(now):
        raise WindowClosedError("the decision's window has ended")

    if isinstance(event, Activated):
        status = Status.PENDING
    else:
        heard = _with_report(decision, event)
    complete = heard[0] is not None and not decision.waits_for_window
    return Progress(Status.SETTLED if complete and status is Status.PENDING else status, *heard)


def _is_repeat(decision: Decision, event: Event) -> bool:
    if isinstance(event, WindowEnded):
        return not decision.unfinished
    if isinstance(event, Activated):
        return decision.status not in (Status.DEFERRED, Status.ABANDONED)
    if decision.sums:
        return (decision.reports or {}).get(event.feedback_id or "") == event.value
    return decision.reported == event.value and decision.scale == event.scale


def _final_status(decision: Decision) -> Status:
    if decision.status is Status.DEFERRED:
        return Status.ABANDONED
    return Status.SETTLED if decision.waits_for_window else Status.EXPIRED


def _with_report(
    decision: Decision, report: Reported
) -> tuple[float, float | None, dict[str, float] | None]:
    _check_bounds("the outcome", report.value, report.bounds)
    if not decision.sums:
        if decision.reported is not None:
            raise FeedbackConflictError("this decision already has another outcome")
        return report.value, report.scale, None

    total = (decision.reported or 0.0) + report.value
    _check_bounds("the sum of the reports", total, report.bounds)
    if abs(total) > MAX_NUMBER:
        raise InvalidRequestError(f"the sum of the reports may be at most {MAX_NUMBER:.0e} in size")
    reports = decision.reports
    if report.feedback_id is not None:
        reports = dict(reports or {})
        if report.feedback_id in reports:
            raise FeedbackConflictError("feedback_id: it was first sent with another value")
        if len(reports) >= MAX_NAMED_REPORTS:
            raise InvalidRequestError(f"feedback_id: a decision takes {MAX_NAMED_REPORTS} at most")
        reports[report.feedback_id] = report.value
    return total, report.scale or decision.scale, reports


def _check_bounds(what: str, value: float, bounds: Sequence[float] | None) -> None:
    if bounds and not bounds[0] <= value <= bounds[1]:
        raise InvalidRequestError(f"{what} is outside feedback.bounds, {list(bounds)}")

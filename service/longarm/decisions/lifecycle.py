"""The life of a decision, as pure functions that say where an event takes it.

    deferred ─┬─ activated ─▶ pending ─┬─ feedback ───────────────▶ settled
              │                        └─ window ends ─┬─ default ─▶ settled
              └─ window ends ─▶ abandoned              └─ none ────▶ expired

A decision that has a default, or that sums its feedback, settles only when its window ends.
Otherwise purchases would be learned at once and zeros an hour later, and whichever arm was played
last would look best.

A backup starts as deferred, and its first feedback activates it.

Feedback that comes after a decision has settled changes the results, but not what was learned.
"""

from collections.abc import Mapping, Sequence

from msgspec import Struct, structs

from longarm.common.errors import FeedbackConflictError, InvalidRequestError, WindowClosedError
from longarm.common.instants import Instant
from longarm.common.values import MAX_NUMBER
from longarm.decisions.model import (
    NOTHING,
    OBJECTIVE,
    UNFINISHED,
    UNSHOWN,
    Decision,
    Outcomes,
    Received,
    Status,
)

MAX_FEEDBACK_IDS = 1_000

Bounds = Mapping[str, Sequence[float]]


class Feedback(Struct, gc=False):
    """One item of feedback, after it has been checked against the experiment's settings."""

    outcomes: dict[str, float]
    happened_at: Instant
    arrived_at: Instant
    """When the server received the feedback, or when an SDK did, if the SDK had to queue it."""
    bounds: Bounds
    scale: float | None = None
    feedback_id: str | None = None
    adjusts: bool = False
    """Whether the values are added to earlier ones, whatever `feedback.combine` says."""
    sample_rate: float = 1.0
    counts_late: bool = False
    """Whether the feedback is accepted even after the decision's window has ended."""


class Transition(Struct, gc=False):
    """The values that a decision's changing fields have after an event."""

    status: Status
    received: Received
    expires_at: Instant | None = None
    """None unless the event changes it."""


def after_window(decision: Decision) -> Transition:
    """Where the end of its window takes a pending or deferred decision."""
    if decision.status == "deferred":
        return Transition("abandoned", decision.received)
    return Transition("settled" if decision.waits_for_window else "expired", decision.received)


def after_activation(decision: Decision, now: Instant) -> Transition | None:
    """Where an activation takes a decision. None if the decision is active already."""
    if decision.status not in UNSHOWN:
        return None
    received = decision.received
    is_complete = OBJECTIVE in received.outcomes and not decision.waits_for_window
    to = Transition("settled" if is_complete else "pending", received)
    if not decision.is_open(now):
        if not decision.choice.prefetched:
            raise WindowClosedError("the decision's window has ended")
        to.expires_at = max(now - decision.made_at, 0) + decision.expires_at
    return to


def new_values(decision: Decision, feedback: Feedback) -> dict[str, float]:
    """The feedback's outcomes, without those that the decision has received before."""
    received = decision.received
    if decision.choice.sums or feedback.adjusts:
        known = received.by_id.get(feedback.feedback_id or "", {})
    elif OBJECTIVE in feedback.outcomes and received.scale != feedback.scale:
        known = {}
    else:
        known = received.outcomes | received.by_id.get(feedback.feedback_id or "", {})
    return {name: value for name, value in feedback.outcomes.items() if known.get(name) != value}


def after_feedback(decision: Decision, feedback: Feedback, is_own: bool = True) -> Transition:
    """Where feedback takes a decision. Its outcomes must have passed through `new_values`.

    If `is_own` is false, the feedback was sent for a stand-in and is being credited to this
    decision.
    """
    status, before, choice = decision.status, decision.received, decision.choice
    if status != "pending" or feedback.arrived_at >= decision.expires_at - choice.lag:
        status = _status_on_arrival(decision, feedback)

    if feedback.sample_rate != 1:
        _check_may_be_sampled(decision, feedback)
    adds, is_settled = choice.sums or feedback.adjusts, status == "settled"
    received = counted = _added(before, feedback, adds, is_settled) if is_own else before
    if before.with_stand_ins or not is_own:
        counted = _credited(before.with_stand_ins or before, feedback, adds, is_settled)
        received = structs.replace(received, with_stand_ins=counted)

    is_complete = OBJECTIVE in counted.outcomes and not choice.sums and choice.default is None
    if is_complete and status in ("pending", "expired"):
        status = "settled"
    return Transition(status, received)


def _check_may_be_sampled(decision: Decision, feedback: Feedback) -> None:
    if feedback.adjusts:
        raise InvalidRequestError("sample_rate: an adjustment has that of the report it adjusts")
    choice = decision.choice
    defaults = {name: terms.default for name, terms in choice.metrics.items()}
    for name in feedback.outcomes:
        if choice.sums or defaults.get(name, None if name else choice.default) is not None:
            setting = f"metrics.{name}.default" if name else "feedback.default"
            raise InvalidRequestError(
                f"sample_rate: with `{'feedback.combine' if choice.sums else setting}`, a decision "
                "that was not sampled would count as an outcome too"
            )


def _status_on_arrival(decision: Decision, feedback: Feedback) -> Status:
    if feedback.arrived_at >= decision.expires_at or not decision.is_open(feedback.happened_at):
        return _status_when_late(decision, feedback)
    return "pending" if decision.status == "deferred" and decision.is_backup else decision.status


def _status_when_late(decision: Decision, feedback: Feedback) -> Status:
    """The status of a decision whose feedback seems late, or a refusal if it really is late.

    The feedback is on time if the window was ended by a clock that ran ahead, or ended while the
    feedback was queued in an SDK.
    """
    has_lapsed, status = feedback.arrived_at >= decision.expires_at, decision.status
    if has_lapsed and status in UNFINISHED:
        status = after_window(decision).status
    is_within = feedback.happened_at < decision.window_ends_at
    if status in UNSHOWN or not (is_within or feedback.counts_late):
        raise WindowClosedError("the decision's window has ended")
    if has_lapsed and not feedback.counts_late:
        raise WindowClosedError(
            "at: it lies within the decision's window, but the report came after that; set "
            "`feedback.lag_seconds` for reports that come late"
        )
    return status


def _added(before: Received, feedback: Feedback, adds: bool, is_settled: bool) -> Received:
    """What a decision has received once this feedback is included."""
    new = outcomes = feedback.outcomes
    if feedback.bounds and not feedback.adjusts:
        _check_bounds("the outcome", new, feedback.bounds)
    if adds:
        outcomes = {name: before.outcomes.get(name, 0.0) + value for name, value in new.items()}
        _check_bounds("the sum of the reports", outcomes, feedback.bounds)
    if before is not NOTHING:
        if not (adds or before.outcomes.keys().isdisjoint(new)):
            raise FeedbackConflictError("this decision already has another outcome")
        outcomes = before.outcomes | outcomes
    by_id = before.by_id
    if feedback.feedback_id is not None:
        by_id = _with_id(by_id, feedback.feedback_id, new)
    rates = before.rates
    if feedback.sample_rate != 1:
        rates = rates | dict.fromkeys(new, feedback.sample_rate)
    if not is_settled:
        return Received(outcomes, feedback.scale or before.scale, by_id, None, None, rates)
    at_settling = before.outcomes if before.at_settling is None else before.at_settling
    return Received(outcomes, before.scale, by_id, at_settling, None, rates)


def _credited(before: Received, feedback: Feedback, adds: bool, is_settled: bool) -> Received:
    """Like `_added` for a stand-in's feedback, but values that would be refused are skipped."""
    values = feedback.outcomes.items()
    new = {name: value for name, value in values if adds or name not in before.outcomes}
    before = structs.replace(before, by_id={})
    try:
        taken = structs.replace(feedback, outcomes=new, feedback_id=None)
        return _added(before, taken, adds, is_settled)
    except InvalidRequestError:
        return before


def _with_id(
    by_id: dict[str, dict[str, float]], feedback_id: str, new: dict[str, float]
) -> dict[str, dict[str, float]]:
    if not (earlier := by_id.get(feedback_id, {})).keys().isdisjoint(new):
        raise FeedbackConflictError("feedback_id: it was first sent with another value")
    if not earlier and len(by_id) >= MAX_FEEDBACK_IDS:
        raise InvalidRequestError(f"feedback_id: a decision takes {MAX_FEEDBACK_IDS} at most")
    return by_id | {feedback_id: earlier | new}


def _check_bounds(what: str, values: Outcomes, bounds: Bounds) -> None:
    for name, value in values.items():
        if (own := bounds.get(name)) and not own[0] <= value <= own[1]:
            setting = f"metrics.{name}" if name else "feedback"
            raise InvalidRequestError(f"{what} is outside {setting}.bounds, {list(own)}")
        if abs(value) > MAX_NUMBER:
            raise InvalidRequestError(f"{what} may be at most {MAX_NUMBER:.0e} in size")

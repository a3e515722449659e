"""Applies a `Transition` to a decision, to the experiment's counts and to the log's entries."""

from collections.abc import Iterable, Sequence

from msgspec import structs

from longarm.decisions import counting
from longarm.decisions.lifecycle import Transition, after_activation, after_window
from longarm.decisions.model import (
    NOTHING,
    OBJECTIVE,
    UNFINISHED,
    Decision,
    OutcomeChange,
    OutcomeDelta,
    Outcomes,
    Received,
)
from longarm.decisions.workspace import Workspace


def move(space: Workspace, decision: Decision, to: Transition) -> None:
    """Move a decision to its next state, and add a log entry if it settles or its
    results change.
    """
    experiment, received, earlier = space.experiment, to.received, decision.received
    state, settles = experiment.state, to.status == "settled" != decision.status
    choice, credited = decision.choice, received.with_stand_ins
    may_change = credited or choice.metrics or received.at_settling is not None
    if may_change:
        counted = decision.results(earlier), decision.results(earlier.with_stand_ins or earlier)
    waits = choice.sums or choice.default is not None
    delivery = 0 if waits else state.delivery
    if settled_in := (delivery if settles else earlier.delivery):
        to.received = structs.replace(received, delivery=settled_in)
    if to.status == "pending" and waits:
        _note_so_far(space, decision, received)

    _change_row(space, decision, to)
    if settles:
        # A decision that waits for its window settles at the window's end, however late we notice.
        decision.settled_at = min(decision.expires_at, space.now) if waits else space.now
        state.settled += 1
        decision.settled_order = state.settled + state.outcome_changes
        space.entries.append(decision)
    if may_change:
        own = _change(decision, counted[0], received, settles)
        shared = (
            OutcomeDelta(*_change(decision, counted[1], credited, settles)) if credited else None
        )
        if own[1] or (shared and shared.after):
            _log(space, decision, OutcomeDelta(*own, shared, delivery, space.now))


def _change_row(space: Workspace, decision: Decision, to: Transition) -> None:
    experiment, before, unsaved = space.experiment, decision.status, space.rows.unsaved
    if decision.received.outcomes:
        counting.count_so_far(experiment, decision, -1)
    decision.status, decision.received = to.status, to.received
    unsaved.changed[decision.serial] = decision
    if to.status == "pending":
        counting.count_so_far(experiment, decision, 1)
    if to.expires_at is not None:
        decision.expires_at = to.expires_at
        experiment.note_due(to.expires_at)
    if to.status != before:
        unsaved.statuses.append(to.status)
        if not decision.voided:
            counting.count_move(experiment, decision, before)


def _log(space: Workspace, decision: Decision, change: OutcomeDelta) -> None:
    state = space.experiment.state
    state.outcome_changes += 1
    space.entries.append(entry := OutcomeChange(decision, state.position, change))
    space.rows.unsaved.outcome_changes.append(entry)


def _note_so_far(space: Workspace, decision: Decision, received: Received) -> None:
    """Log a change to a pending decision's running outcome, if the learner uses such changes."""
    choice, earlier = decision.choice, decision.received
    if space.experiment.settings.learner.follows_time:
        before, after = (
            (one.with_stand_ins or one).outcomes.get(OBJECTIVE, choice.default or 0.0)
            for one in (earlier if decision.status == "pending" else NOTHING, received)
        )
        if before != after:
            _log(space, decision, OutcomeDelta({}, {}, at=space.now, so_far=(before, after)))


def _change(
    decision: Decision, counted: dict[str, float], received: Received, settles: bool
) -> tuple[Outcomes, Outcomes]:
    """The results that have changed, before and after, less what the settling entry will carry."""
    if settles:
        then = received if received.at_settling is None else Received(received.at_settling)
        if OBJECTIVE in (settled_with := decision.results(then)):
            counted[OBJECTIVE] = settled_with[OBJECTIVE]
    results = decision.results(received).items()
    after = {name: value for name, value in results if counted.get(name) != value}
    return {name: counted[name] for name in after if name in counted}, after


def activate(space: Workspace, decisions: Iterable[Decision]) -> bool:
    """Activate all the decisions, or none if one is too late. False if all were active already."""
    moves = [(one, to) for one in decisions if (to := after_activation(one, space.now))]
    for decision, to in moves:
        move(space, decision, to)
    return bool(moves)


def ranking_of(space: Workspace, decision: Decision) -> list[Decision]:
    """The decision's group without the backups, which only their own feedback activates."""
    return [one for one in space.rows.group(decision) if not one.is_backup]


def end_windows(space: Workspace, due: Sequence[Decision]) -> None:
    for decision in due:
        if decision.status in UNFINISHED and decision.expires_at <= space.now:
            move(space, decision, after_window(decision))

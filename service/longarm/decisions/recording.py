"""Recording a decision, whoever chose it, and keeping its experiment's counts in step with it."""

from hashlib import blake2b

from longarm.common.instants import Instant
from longarm.common.values import json_size
from longarm.decisions.lifecycle import Transition
from longarm.decisions.model import (
    OBJECTIVE,
    Chosen,
    Decision,
    Entry,
    Origin,
    OutcomeChange,
    Outcomes,
    Status,
)
from longarm.experiments.model import Experiment


def record(
    experiment: Experiment, chosen: Chosen, origin: Origin, made_at: Instant, deferred: bool
) -> Decision:
    traffic, terms = experiment.traffic, experiment.catalog.terms
    own_bytes = json_size(chosen.choice.offer.context) + json_size(origin.payload)
    traffic.heaviest = max(traffic.heaviest, own_bytes + chosen.candidates.arm_set.size)
    traffic.last_made_at = made_at
    traffic.last_serial = max(made_at, traffic.last_serial + 1)
    decision = Decision(
        experiment.log,
        traffic.last_serial,
        made_at,
        chosen,
        origin,
        Status.DEFERRED if deferred or chosen.is_backup else Status.PENDING,
        made_at + terms.window,
        terms.default,
        terms.sums,
        terms.metrics,
    )
    _note_due(experiment, decision)
    if not chosen.position:
        count_subject(experiment, origin.subject)
    traffic.has_rankings |= chosen.is_ranked
    if traffic.removed:  # A request may bring a removed arm back.
        traffic.removed.pop(chosen.choice.arm.name, None)
    if decision.status is Status.DEFERRED:
        traffic.deferred += not chosen.is_backup
    else:
        _count_exposure(experiment, decision, made_at)
    return decision


def move(experiment: Experiment, decision: Decision, to: Transition, now: Instant) -> list[Entry]:
    """Gives the entries that this adds to the log."""
    traffic, before = experiment.traffic, decision.status
    may_change = decision.metrics or to.received.at_settling is not None
    counted = decision.results() if may_change else {}
    if to.received is not decision.received:
        traffic.count_feedback(decision.choice.arm.name, now)
    decision.status, decision.received = to.status, to.received
    if to.expires_at is not None:
        decision.expires_at = to.expires_at
        _note_due(experiment, decision)

    entries: list[Entry] = []
    if to.status is not before:
        _count_status(experiment, decision, before, now)
        if to.status is Status.SETTLED:
            # One that waits for its window settles when that ends, however late it is noticed.
            decision.settled_at = (
                min(now, decision.expires_at) if decision.waits_for_window else now
            )
            decision.settled_order, counted[OBJECTIVE] = traffic.position, decision.outcome
            entries.append(decision)
    if may_change and (after := _changed(counted, decision.results())):
        traffic.outcome_changes += 1
        replaced = {name: counted[name] for name in after if name in counted}
        entries.append(OutcomeChange(decision, traffic.position, replaced, after))
    return entries


def _note_due(experiment: Experiment, decision: Decision) -> None:
    if experiment.next_due is None or decision.expires_at < experiment.next_due:
        experiment.next_due = decision.expires_at


def _changed(before: Outcomes, after: Outcomes) -> Outcomes:
    return {name: value for name, value in after.items() if before.get(name) != value}


def _count_status(experiment: Experiment, decision: Decision, before: Status, now: Instant) -> None:
    traffic = experiment.traffic
    if before in (Status.DEFERRED, Status.ABANDONED):
        traffic.deferred -= before is Status.DEFERRED and not decision.chosen.is_backup
        if decision.status is not Status.ABANDONED:
            _count_exposure(experiment, decision, now)
    elif before is Status.EXPIRED:
        traffic.expired -= 1
        traffic.pending += 1
    if decision.status is Status.EXPIRED:
        traffic.pending -= 1
        traffic.expired += 1
    elif decision.status is Status.SETTLED:
        traffic.count_settled(decision.choice.arm.name)


def count_subject(experiment: Experiment, subject: str | None) -> None:
    """Count a request, whether or not it led to a new decision."""
    if subject is not None:
        experiment.traffic.subjects.add(subject_hash(experiment, subject))


def subject_hash(experiment: Experiment, subject: str) -> int:
    return int.from_bytes(
        blake2b(subject.encode(), key=experiment.seed[:32], digest_size=4).digest()
    )


def _count_exposure(experiment: Experiment, decision: Decision, now: Instant) -> None:
    traffic, chosen = experiment.traffic, decision.chosen
    experiment.buckets_changed |= traffic.timeline.move_to(now, experiment.buckets)
    traffic.count_decision(arm := chosen.choice.arm.name)
    if experiment.settings.paused_on is None:
        traffic.count_recent(arm, chosen.is_learners)
    if chosen.agreement is not None:
        traffic.agreement.add(chosen.agreement)

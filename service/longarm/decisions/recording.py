"""Recording a decision, whoever chose it, and keeping its experiment's counts in step with it."""

from hashlib import blake2b

from longarm.common.instants import SECOND, Instant
from longarm.decisions.lifecycle import Transition
from longarm.decisions.model import OBJECTIVE, Chosen, Decision, Origin, Status
from longarm.experiments.model import Experiment


def record(
    experiment: Experiment, chosen: Chosen, origin: Origin, made_at: Instant, deferred: bool
) -> Decision:
    traffic, feedback = experiment.traffic, experiment.settings.feedback
    traffic.last_made_at = made_at
    traffic.last_serial = max(made_at, traffic.last_serial + 1)
    decision = Decision(
        experiment.log,
        traffic.last_serial,
        made_at,
        chosen,
        origin,
        Status.DEFERRED if deferred else Status.PENDING,
        expires_at=made_at + round(feedback.window_seconds * SECOND),
        defaults={} if feedback.default is None else {OBJECTIVE: feedback.default},
        sums=feedback.combine == "sum",
    )
    if experiment.next_due is None or decision.expires_at < experiment.next_due:
        experiment.next_due = decision.expires_at
    count_subject(experiment, origin.subject)
    if deferred:
        traffic.deferred += 1
    else:
        _count_exposure(experiment, decision, made_at)
    return decision


def move(experiment: Experiment, decision: Decision, to: Transition, now: Instant) -> None:
    traffic, before = experiment.traffic, decision.status
    if to.received is not decision.received:
        traffic.count_feedback(decision.choice.arm.name, now)
    decision.status, decision.received = to
    if to.status is before:
        return

    if before is Status.DEFERRED:
        traffic.deferred -= 1
        if to.status is not Status.ABANDONED:
            _count_exposure(experiment, decision, now)
    if to.status is Status.EXPIRED:
        traffic.pending -= 1
        traffic.expired += 1
    elif to.status is Status.SETTLED:
        traffic.count_settled(decision.choice.arm.name)
        decision.settled_at = min(now, decision.expires_at)
        decision.settled_order = traffic.settled


def count_subject(experiment: Experiment, subject: str | None) -> None:
    """Count a request, whether or not it led to a new decision."""
    if subject is not None:
        experiment.traffic.subjects.add(subject_hash(experiment, subject))


def subject_hash(experiment: Experiment, subject: str) -> int:
    return int.from_bytes(
        blake2b(subject.encode(), key=experiment.seed[:32], digest_size=4).digest()
    )


def _count_exposure(experiment: Experiment, decision: Decision, now: Instant) -> None:
    experiment.buckets_changed |= experiment.traffic.timeline.move_to(now, experiment.buckets)
    experiment.traffic.count_decision(decision.choice.arm.name, decision.chosen.holdout)

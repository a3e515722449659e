"""Keeps an experiment's `Traffic` counts equal to the sums over its decisions.

Everything that a decision adds here can be subtracted again, which is how a void corrects the
counts.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from operator import attrgetter

from longarm.decisions.model import OBJECTIVE, UNSHOWN, Decision, Status
from longarm.experiments.model import Experiment
from longarm.experiments.traffic import RECENT_BLOCK, Recent

_arm, _made_at = attrgetter("arm"), attrgetter("made_at")


def count_new(experiment: Experiment, made: Sequence[Decision]) -> None:
    """Count new decisions, which must be in the order in which they were made."""
    shown = [one for one in made if one.status == "pending"]
    if len(shown) < len(made):
        waiting = (one for one in made if one.status == "deferred" and not one.is_backup)
        experiment.traffic.deferred += sum(1 for _ in waiting)
    if shown:
        _count_shown(experiment, shown)


def count_move(experiment: Experiment, decision: Decision, before: Status) -> None:
    """Update the counts after a decision has moved from the status `before` to its present one."""
    traffic, after = experiment.traffic, decision.status
    if before == "pending":
        traffic.pending -= 1
    elif before == "expired":
        traffic.expired -= 1
    else:
        traffic.deferred -= before == "deferred" and not decision.is_backup
        if after == "abandoned":
            return
        experiment.state.backups += decision.is_backup
        _count_shown(experiment, [decision])
        traffic.pending -= 1

    if after == "pending":
        traffic.pending += 1
    elif after == "expired":
        traffic.expired += 1
    else:
        if traffic.missing.get(decision.arm):
            traffic.missing[decision.arm] -= 1
        if after == "abandoned":
            _uncount_shown(experiment, decision)


def count_so_far(experiment: Experiment, decision: Decision, times: int) -> None:
    """Add a pending decision's outcome so far to the counts, or subtract it if `times` is -1."""
    reported = decision.received.outcomes.get(OBJECTIVE)
    if reported is not None and decision.status == "pending" and not decision.voided:
        experiment.traffic.count_so_far(decision.arm, reported, times)


def uncount(experiment: Experiment, decision: Decision) -> None:
    """Take a voided decision out of all the counts."""
    traffic, status = experiment.traffic, decision.status
    count_so_far(experiment, decision, -1)
    traffic.deferred -= status == "deferred" and not decision.is_backup
    traffic.pending -= status == "pending"
    traffic.expired -= status == "expired"
    if status in ("pending", "expired") and traffic.missing.get(decision.arm):
        traffic.missing[decision.arm] -= 1
    if status not in UNSHOWN:
        traffic.voided += 1
        if decision.arm in traffic.by_arm:
            traffic.voided_by_arm[decision.arm] = traffic.voided_by_arm.get(decision.arm, 0) + 1
        _uncount_shown(experiment, decision)
    if decision.subject is not None:
        forget_subject(experiment, decision.subject)


def count_subjects(experiment: Experiment, subjects: Iterable[str | None]) -> None:
    """Count one request for each of these subjects, whether or not it led to a new decision."""
    named = (subject for subject in subjects if subject is not None)
    experiment.traffic.subjects.add(_hashes(experiment, named))


def forget_subject(experiment: Experiment, subject: str) -> None:
    experiment.traffic.subjects.forget(*_hashes(experiment, [subject]))


def _hashes(experiment: Experiment, subjects: Iterable[str]) -> list[int]:
    key = experiment.seed[:32]
    return [
        int.from_bytes(blake2b(subject.encode(), key=key, digest_size=4).digest())
        for subject in subjects
    ]


def _count_shown(experiment: Experiment, shown: Sequence[Decision]) -> None:
    """Count decisions that have just been shown, all as pending."""
    traffic, timeline = experiment.traffic, experiment.traffic.timeline
    experiment.state.shown += len(shown)
    traffic.decisions += len(shown)
    traffic.pending += len(shown)
    traffic.unanswered += len(shown)
    traffic.switched += sum([one.choice.switched for one in shown])
    while shown:
        experiment.buckets_changed |= timeline.move_to(shown[0].made_at, experiment.buckets)
        block = traffic.filling_block(shown[0].serial)
        end = bisect_left(shown, timeline.start + timeline.width, key=_made_at)
        some = shown[: min(end, RECENT_BLOCK - block.decisions)]
        for arm, count in Counter(map(_arm, some)).items():
            timeline.add(arm if traffic.count_arm(arm, count) else "", count)
        _count_recent(experiment, block, some, 1)
        shown = shown[len(some) :]


def _uncount_shown(experiment: Experiment, decision: Decision) -> None:
    traffic, arm = experiment.traffic, decision.arm
    traffic.decisions -= 1
    traffic.switched -= decision.choice.switched
    if traffic.unanswered and decision.made_at > (experiment.state.last_feedback_at or 0):
        traffic.unanswered -= 1
    if traffic.by_arm.get(arm):
        traffic.by_arm[arm] -= 1
    traffic.timeline.take_back(decision.made_at, arm, experiment.buckets)
    experiment.buckets_changed = True
    begun = [block for block in traffic.recent if block.since <= decision.serial]
    _count_recent(experiment, begun[-1] if begun else Recent(), [decision], -1)


def _count_recent(
    experiment: Experiment, block: Recent, decisions: Sequence[Decision], times: int
) -> None:
    # A long pause must not displace the learner's choices from the recent counts.
    chosen = [one for one in decisions if not one.choice.paused]
    block.decisions = max(block.decisions + times * len(chosen), 0)
    for one in chosen:
        choice = one.choice
        if choice.agreement is not None:
            experiment.traffic.shadow.add(choice.agreement, times)
            block.shadow.add(choice.agreement, times)
        elif not (choice.holdout or (choice.group and one.is_backup)):
            block.by_arm[one.arm] = max(block.by_arm.get(one.arm, 0) + times, 0)

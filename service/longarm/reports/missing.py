"""Arms whose outcomes are not coming in as the others' are. What does come may flatter them.

In rankings, how often an arm is answered depends on where it stands, so these are not told.
"""

import math
from statistics import NormalDist

from longarm.common.instants import Instant
from longarm.experiments.model import Experiment
from longarm.reports.waits import Waits

ENOUGH = 50
USUAL_GAPS = 20

_LONGEST_RUNS = 3
_FALSE_ALARMS = 0.002
_LEAST_LOST = 2
_LEAST_EXCESS = 0.02


def silent_arms(experiment: Experiment) -> dict[str, int]:
    """By arm, its decisions since its last feedback, where that is far longer than is usual."""
    traffic, inactive = experiment.traffic, _inactive(experiment)
    found: dict[str, int] = {}
    if traffic.has_rankings:
        return found
    for arm, own in traffic.feedback_by_arm.items():
        if own.feedback:
            usual_gap = (own.decisions - own.unanswered) / own.feedback
        elif traffic.feedback and not experiment.settings.feedback.waits_for_window:
            usual_gap = (traffic.decisions - own.decisions) / traffic.feedback
        else:
            continue
        limit = max(ENOUGH, USUAL_GAPS * usual_gap, _LONGEST_RUNS * own.longest_unanswered)
        if own.unanswered >= limit and arm not in inactive:
            found[arm] = own.unanswered
    return found


def lossy_arms(
    experiment: Experiment, waits: Waits, due_before: Instant
) -> dict[str, tuple[float, float]]:
    """By arm, the share of its outcomes that are overdue and that of the others', if well above."""
    if experiment.settings.feedback.waits_for_window or experiment.traffic.has_rankings:
        return {}
    due, inactive = _due_and_lost(experiment, waits, due_before), _inactive(experiment)
    all_due, all_lost = (sum(counts[at] for counts in due.values()) for at in (0, 1))
    z = NormalDist().inv_cdf(1 - _FALSE_ALARMS / max(len(due), 1))
    found = {}
    for arm, (count, lost) in due.items():
        if count and (others := all_due - count) and arm not in inactive:
            share, theirs, usual = lost / count, (all_lost - lost) / others, all_lost / all_due
            error = math.sqrt(usual * (1 - usual) * (1 / count + 1 / others))
            # Where the others lose nothing, a loss is no matter of chance.
            margin = 0 if lost == all_lost else z * error
            if lost >= _LEAST_LOST and share - theirs > max(_LEAST_EXCESS, margin):
                found[arm] = share, theirs
    return found


def _due_and_lost(
    experiment: Experiment, waits: Waits, due_before: Instant
) -> dict[str, tuple[int, int]]:
    traffic = experiment.traffic
    cut = due_before - due_before % max(traffic.timeline.width, waits.answered.width)
    young = traffic.timeline.since(cut, experiment.buckets)
    answered = waits.answered.since(cut, waits.buckets)
    found = {}
    for arm, own in traffic.feedback_by_arm.items():
        # The timeline pools the least played arms, and any of those may be this one.
        made = young[arm] + young[""]
        due = max(own.decisions - made, 0)
        found[arm] = due, min(max(own.missing - max(made - answered[arm], 0), 0), due)
    return found


def _inactive(experiment: Experiment) -> set[str]:
    stopped = (arm.name for arm in experiment.settings.arms if arm.status != "active")
    return {*stopped, *experiment.traffic.removed}

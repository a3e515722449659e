"""Arms whose outcomes are not coming in as the others' are. What does come may flatter them.

In rankings, how often an arm is answered depends on where it stands, so these are not told.
"""

import math
from collections import Counter
from statistics import NormalDist

from longarm.common.instants import Instant
from longarm.experiments.model import Experiment
from longarm.reports.waits import Waits
from longarm.statistics.timeline import ClosedBuckets, Timeline

ENOUGH = 50
USUAL_GAPS = 20

_FALSE_ALARMS = 0.002
_LEAST_LOST = 2
_LEAST_EXCESS = 0.02


def silent_arms(experiment: Experiment, waits: Waits) -> dict[str, int]:
    """By arm, its decisions since the last that was answered, where that is unusually many."""
    traffic, found = experiment.traffic, {}
    if experiment.state.has_rankings or experiment.settings.feedback.waits_for_window:
        return {}
    answered = waits.answered.buckets(waits.buckets)
    for arm in traffic.by_arm.keys() - _inactive(experiment):
        last = max((start for start, bucket in answered.items() if arm in bucket), default=0)
        since = _since(traffic.timeline, last + waits.answered.width, experiment.buckets)[arm]
        usual_gap = (traffic.decisions - since) / max(traffic.settled, 1)
        if traffic.settled and since >= max(ENOUGH, USUAL_GAPS * usual_gap):
            found[arm] = since
    return found


def _since(timeline: Timeline, time: Instant, closed: ClosedBuckets) -> Counter[str]:
    found = Counter[str]()
    for start, bucket in timeline.buckets(closed).items():
        if start >= time:
            found.update({key: round(amount) for key, amount in bucket.items()})
    return found


def lossy_arms(
    experiment: Experiment, waits: Waits, due_before: Instant
) -> dict[str, tuple[float, float]]:
    """By arm, the share of its outcomes that are overdue and that of the others', if well above."""
    if experiment.settings.feedback.waits_for_window or experiment.state.has_rankings:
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
    young = _since(traffic.timeline, cut, experiment.buckets)
    answered = _since(waits.answered, cut, waits.buckets)
    found = {}
    for arm, decisions in traffic.by_arm.items():
        # The timeline pools the least played arms, and any of those may be this one.
        made = young[arm] + young[""]
        due = max(decisions - made, 0)
        found[arm] = (
            due,
            min(max(traffic.missing.get(arm, 0) - max(made - answered[arm], 0), 0), due),
        )
    return found


def _inactive(experiment: Experiment) -> set[str]:
    stopped = (arm.name for arm in experiment.settings.arms if arm.status != "active")
    return {*stopped, *experiment.state.removed}

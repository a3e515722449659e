"""One seeded run of an experiment, and what is seen at each look."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from benchmarks.in_memory import InMemory
from benchmarks.lift.shop import Shop
from longarm.decisions.lifecycle import FeedbackGiven
from longarm.decisions.model import OBJECTIVE
from longarm.reports.report import Report, report
from longarm.statistics.intervals import Interval, difference_interval
from longarm.statistics.running_mean import RunningMean


def reports(
    visits: Iterable[tuple[str, float]],
    worths: Mapping[str, float],
    looks_every: int,
    seed: int,
    **options: Any,
) -> Iterator[Report]:
    """Through the service's own rules. An arm multiplies a visit's outcome by its worth.

    Each decision settles before the next, and a subject who returns is decided for anew.
    """
    run = InMemory({"arms": list(worths), **options}, seed)
    for now, (subject, outcome) in enumerate(visits, 1):
        decision = run.decide(now, subject=subject)
        worth = worths[decision.choice.arm.name]
        run.apply(decision, FeedbackGiven({OBJECTIVE: outcome * worth}), now)
        if now % looks_every == 0:
            yield report(run.snapshot(), now)


def lifts(
    shop: Shop, share: float, lift: float, looks: Sequence[int], seed: int
) -> Iterator[Interval | None]:
    """The report's lift after each number of subjects, from the two groups' totals alone."""
    rng = np.random.default_rng(seed)
    learner, holdout = RunningMean(), RunningMean()
    for subjects in np.diff([0, *looks]).tolist():
        held_out = int(rng.binomial(subjects, share))
        shop.add_first_visits(holdout, held_out, 1, rng)
        shop.add_first_visits(learner, subjects - held_out, 1 + lift, rng)
        yield difference_interval(learner, holdout)


def misses(interval: Interval | None, truth: float) -> bool:
    return interval is not None and not interval.low <= truth <= interval.high

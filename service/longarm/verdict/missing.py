"""Detects missing outcomes, which can make an arm look better than it is."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from longarm.common.arrays import Bools, Floats
from longarm.verdict.estimates import divide
from longarm.verdict.tally import COUNT, LOWEST, REPORTED, Tally, places

MIN_UNANSWERED = 50
"""Fewer decisions without feedback than this never cause a warning."""
USUAL_GAPS = 20
"""A silence counts once it is this many times as long as the usual gap between outcomes."""

_FALSE_ALARMS = 0.0002
_SAMPLING_Z = 3.5
"""By how many standard errors the unanswered decisions must exceed what sampling explains."""
_MIN_LOST = 2
_MIN_EXCESS = 0.02
_MIN_DUE_FROM_OTHER_ARMS = 7
"""An outage needs this many outcomes to be due from arms other than the most played one. With
fewer, it could be the failure of that one arm."""


class Shortfall(NamedTuple):
    share: float
    """The share of the arm's outcomes that are missing."""
    others: float
    """The share of the other arms' outcomes that are missing, in the same periods."""
    silent_for: int = 0
    """If the arm has gone silent, the number of its decisions since its last outcome."""


def shortfalls(
    due: Floats, lost: Floats, unsure: Floats | float = 0.0, rate: float = 1.0
) -> dict[int, Shortfall]:
    """Find the arms that lose more of their outcomes than the others do.

    The arrays are `[period, arm]`. Arms are compared within periods (Mantel and Haenszel, 1959), so
    an outage that hits all of them is blamed on none. `unsure` counts the lost outcomes that may
    only be late. `rate` is the share of the outcomes that are sampled, where the rest are left out
    on purpose.
    """
    all_due, all_lost = due.sum(axis=1, keepdims=True), lost.sum(axis=1, keepdims=True)
    others, sure = all_due - due, lost - unsure
    weights = divide(due * others, all_due)
    own_rate, their_rate = divide(sure, due), divide(all_lost - lost, others)
    share, theirs = (
        divide((weights * r).sum(axis=0), weights.sum(axis=0)) for r in (own_rate, their_rate)
    )
    usual = divide(all_lost, all_due)
    error = divide(np.sqrt((weights * usual * (1 - usual)).sum(axis=0)), weights.sum(axis=0))
    z = NormalDist().inv_cdf(1 - _FALSE_ALARMS / max(due.shape[1], 1))
    # If no other arm loses anything, this arm's losses cannot be noise.
    margin = np.where(lost.sum(axis=0) == lost.sum(), 0, z * error + divide(z, weights.sum(axis=0)))
    is_short = (sure.sum(axis=0) >= _MIN_LOST) & (
        share - theirs > np.maximum(margin, _MIN_EXCESS * rate)
    )
    share, theirs = (np.maximum(one - (1 - rate), 0) / rate for one in (share, theirs))
    return {at: Shortfall(share[at], theirs[at]) for at in np.flatnonzero(is_short).tolist()}


def beyond_sampling(unanswered: int, unsampled: float, heaviest: float) -> int:
    """How many of the `unanswered` decisions are not explained by sampling.

    The sampled outcomes stand for about `unsampled` other decisions. `heaviest` is the largest
    weight of a sampled outcome, which bounds the noise in that figure.
    """
    left = unanswered - unsampled
    return round(left) if left > _SAMPLING_Z * math.sqrt(unanswered * (heaviest - 1)) else 0


def silences(due: Floats, lost: Floats, unsure: Floats) -> dict[int, Shortfall]:
    """Find the arms that used to get feedback and no longer do. This needs no other arm."""
    answered = due - lost
    is_after = answered[::-1].cumsum(axis=0)[::-1] <= 0
    run = ((lost - unsure) * is_after).sum(axis=0)
    before, answers = (due * ~is_after).sum(axis=0), answered.sum(axis=0)
    # An arm that never got feedback is measured against the other arms' usual gap.
    usual = np.where(answers > 0, divide(before, answers), divide(before.sum(), answers.sum()))
    is_silent = (usual > 0) & (run >= np.maximum(MIN_UNANSWERED, USUAL_GAPS * usual))
    return {at: Shortfall(1.0, 0.0, round(run[at])) for at in np.flatnonzero(is_silent).tolist()}


def outages(tally: Tally) -> Bools:
    """Mark the periods in which much feedback was due but none came, so that every decision got the
    default. The two neighbouring periods are marked too, since the outage began and ended in
    them."""
    counts, reports = tally.plain[:, COUNT], tally.plain[:, REPORTED]
    found, is_quiet = np.zeros(len(tally), bool), reports.sum(axis=1) <= 0
    if not is_quiet.any():
        return found
    rates = divide(reports.sum(axis=0), counts[~is_quiet].sum(axis=0))
    edges = np.flatnonzero(np.diff(is_quiet, prepend=False, append=False))
    for start, end in edges.reshape(-1, 2).tolist():
        expected = counts[start:end].sum(axis=0) * rates
        if (
            expected.sum() >= USUAL_GAPS
            and expected.sum() - expected.max() >= _MIN_DUE_FROM_OTHER_ARMS
        ):
            found[max(start - 1, 0) : end + 1] = True
    return found


def underreported(objective: Tally, metric: Tally) -> dict[str, Shortfall]:
    """Find the arms that report the metric less often than the others, since its first value."""
    if not (len(objective) and len(metric)) or metric.is_sampled:
        return {}
    grid = min(objective.grid, metric.grid, key=lambda one: one.cells)
    cells = [grid.cell(one.bounds[:, LOWEST])[0] for one in (objective, metric)]
    starts, arms = np.unique(np.concatenate(cells)), sorted({*objective.arms, *metric.arms})
    due, given = np.zeros((2, len(starts), len(arms)))
    for counts, tally, own in zip((due, given), (objective, metric), cells, strict=True):
        at = starts.searchsorted(own)[:, None], places(tally.arms, arms)
        np.add.at(counts, at, tally.plain[:, COUNT])
    first = starts.searchsorted(cells[1].min())
    due, given = (one[first + bool(first) :] for one in (due, given))
    return {arms[at]: one for at, one in shortfalls(due, np.maximum(due - given, 0)).items()}

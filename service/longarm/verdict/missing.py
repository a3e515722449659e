"""Outcomes that did not come. Those that did may then flatter an arm."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from longarm.verdict.estimates import Bools, Floats, divide
from longarm.verdict.tally import COUNT, LOWEST, REPORTED, Tally, places

MIN_UNANSWERED = 50
USUAL_GAPS = 20
"""A silence counts once it is so many times as long as the usual gap between reports."""

_FALSE_ALARMS = 0.0002
_BY_CHANCE = 3.5
"""Standard errors."""
_LEAST_LOST = 2
_LEAST_EXCESS = 0.02
_OF_OTHER_ARMS = 7
"""Reports that the less played arms should have had, to tell an outage from one arm's failure."""


class Shortfall(NamedTuple):
    share: float
    """Of the arm's outcomes, those that are missing."""
    others: float
    """The same for the other arms, at the same times."""
    silent_for: int = 0
    """Where it has gone silent, its decisions since then."""


def shortfalls(
    due: Floats, lost: Floats, unsure: Floats | float = 0.0, rate: float = 1.0
) -> dict[int, Shortfall]:
    """The one test of missing outcomes: the arms that lose more than the others do.

    The arrays are `[period, arm]`. Arms are compared within periods (Mantel and Haenszel, 1959),
    so an outage that they share blames none. `unsure` of the lost may only be late. With a
    `rate`, all but that share of the outcomes are lost on purpose.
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
    # Where the others lose nothing, a loss is no matter of chance.
    margin = np.where(lost.sum(axis=0) == lost.sum(), 0, z * error + divide(z, weights.sum(axis=0)))
    is_short = (sure.sum(axis=0) >= _LEAST_LOST) & (
        share - theirs > np.maximum(margin, _LEAST_EXCESS * rate)
    )
    share, theirs = (np.maximum(one - (1 - rate), 0) / rate for one in (share, theirs))
    return {at: Shortfall(share[at], theirs[at]) for at in np.flatnonzero(is_short).tolist()}


def beyond_sampling(unanswered: int, unsampled: float, heaviest: float) -> int:
    """Of the decisions without an outcome, those that a sample does not account for. Its outcomes
    stand for `unsampled` others, give or take chance, and none counts over `heaviest` times."""
    left = unanswered - unsampled
    return round(left) if left > _BY_CHANCE * math.sqrt(unanswered * (heaviest - 1)) else 0


def silences(due: Floats, lost: Floats, unsure: Floats) -> dict[int, Shortfall]:
    """The arms that used to be answered, and are no longer. They need no other arm to show it."""
    answered = due - lost
    is_after = answered[::-1].cumsum(axis=0)[::-1] <= 0
    run = ((lost - unsure) * is_after).sum(axis=0)
    before, answers = (due * ~is_after).sum(axis=0), answered.sum(axis=0)
    # An arm that was never answered is held to the others' usual gap.
    usual = np.where(answers > 0, divide(before, answers), divide(before.sum(), answers.sum()))
    is_silent = (usual > 0) & (run >= np.maximum(MIN_UNANSWERED, USUAL_GAPS * usual))
    return {at: Shortfall(1.0, 0.0, round(run[at])) for at in np.flatnonzero(is_silent).tolist()}


def outages(tally: Tally) -> Bools:
    """The periods in which no arm was reported, though many reports were due, so that every
    decision got the default. Those on both sides are included, as it began and ended in them."""
    counts, reports = tally.plain[:, COUNT], tally.plain[:, REPORTED]
    found, is_quiet = np.zeros(len(tally), bool), reports.sum(axis=1) <= 0
    if not is_quiet.any():
        return found
    rates = divide(reports.sum(axis=0), counts[~is_quiet].sum(axis=0))
    edges = np.flatnonzero(np.diff(is_quiet, prepend=False, append=False))
    for start, end in edges.reshape(-1, 2).tolist():
        expected = counts[start:end].sum(axis=0) * rates
        if expected.sum() >= USUAL_GAPS and expected.sum() - expected.max() >= _OF_OTHER_ARMS:
            found[max(start - 1, 0) : end + 1] = True
    return found


def underreported(objective: Tally, metric: Tally) -> dict[str, Shortfall]:
    """The arms that have a value of the metric less often than the others, since it began."""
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

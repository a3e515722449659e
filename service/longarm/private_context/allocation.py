"""The next table: which arms each cell plays, and how often.

An arm's precision grows with the square of its share, so a rival gets a large share or none. What
is spent on a proof is therefore spent in bursts: whenever the rivals have had too little so far.
"""

from collections.abc import Sequence

import numpy as np

from longarm.common.arrays import Bools, Floats
from longarm.private_context.analysis import CellAnalysis
from longarm.private_context.posterior import best_probabilities
from longarm.private_context.sums import PLAYS
from longarm.verdict.allocation import PROOF_SHARE
from longarm.verdict.findings import Findings
from longarm.verdict.tally import places

_FLATTENING = 0.35
"""Thompson sampling's probabilities are raised to this power."""
_LEAST_PROBABILITY = 0.05
"""An arm that is less likely than this to be the best is not played."""
_MOST_AT_ONCE = 3
"""A cell plays only so many of its likeliest arms, or none of them would have a large share."""
_UNBEATEN_PROBABILITY = 0.1
"""For a proof, a rival that is not yet beaten is played as if it were at least so likely."""
UNBEATEN_WEIGHT = _UNBEATEN_PROBABILITY**_FLATTENING
_WATCH_SHARE = 0.005
"""Beaten rivals keep this share of a cell's decisions between them, so that a change can show."""


def next_probabilities(
    analysis: CellAnalysis, arms: Sequence[str], decides: bool, generator: np.random.Generator
) -> Floats:
    """`[cell, arm]`"""
    sums, cells = analysis.sums, analysis.cells
    if not sums.count:
        return np.full((len(cells), len(arms)), 1 / len(arms))
    columns = places(arms, list(dict.fromkeys([*sums.arms, *arms])))
    shares = analysis.shares.divisors[: len(cells)]
    best = best_probabilities(sums, cells, shares, columns, analysis.sign, generator)
    ranks = (-best).argsort(axis=1, kind="stable").argsort(axis=1)
    best[(ranks > 0) & (best < _LEAST_PROBABILITY) | (ranks >= _MOST_AT_ONCE)] = 0

    spent = 1 - sums.by_cell[:, PLAYS].sum(axis=0).max(axis=1) / sums.count
    is_due = decides | (spent < PROOF_SHARE)
    if is_due.any():
        is_open = np.array([_open_arms(findings, arms) for findings in analysis.by_cell])
        is_open |= (spent < _WATCH_SHARE)[:, None]
        is_proving = decides | is_due & (is_open.sum(axis=1) > 1)
        if len(set(best.argmax(axis=1).tolist())) == 1:
            # One arm may be best for everybody, which shows only while all the cells take part.
            is_proving[:] = is_proving.any()
        best[is_proving] = (np.maximum(best, _UNBEATEN_PROBABILITY) * is_open)[is_proving]
    weights = best**_FLATTENING
    found: Floats = weights / weights.sum(axis=1, keepdims=True)
    return found


def _open_arms(findings: Findings, arms: Sequence[str]) -> Bools:
    """The leader, and the rivals that are neither beaten nor tied, or that hint at a change."""
    closed = set()
    if (leader := findings.leader) and not findings.incomplete_arms:
        tied = findings.tie.arms if findings.tie else ()
        rivals = zip(leader.rivals, leader.beaten, leader.doubted, strict=True)
        closed = {arm for arm, beaten, doubted in rivals if (beaten or arm in tied) and not doubted}
    return np.array([arm not in closed for arm in arms])

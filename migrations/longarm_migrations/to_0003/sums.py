"""Converts the sums behind a verdict from the layout of 0.2.0.

The arms' sums carry over exactly. The lift kept no sums of squares, so they are estimated from the
variation between its buckets. 0.2.0 kept nothing for percentiles, or about the context.
"""

from hashlib import blake2b
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_KINDS, _PLAYED, _Y = 11, 7, 8
_ODD_POWERS = [3, 5, 8, 10]
"""The kinds of sum that change sign with the outcome."""
_MOST_PAIRED_ARMS = 32
_POOLED = -1
_LEAST_SHOWN = 30
"""A segment's value with fewer decisions was never shown, and might identify one subject."""


class _Series(NamedTuple):
    closed: Any
    origin: float
    sign: int
    total: int
    rows: list[list[Any]]
    predictor: Any
    recent: list[float]
    fences: Any
    set_aside: dict[str, int]


class _Row(NamedTuple):
    serial: int
    arms: list[str]
    probabilities: list[float]
    played: int
    outcome: float
    is_default: bool
    holdout: bool
    bucket: int | None
    first: bool
    cells: Any
    labels: list[str]
    times: int
    is_change: bool
    is_lower: bool


class Converter:
    def __init__(self, draws: int, seed: bytes, settings: dict[str, Any]) -> None:
        self._draws, self._salt, self._keys = draws, seed[:32], settings.get("segments", [])
        self._control: str | None = (settings.get("holdout") or {}).get("arm")

    def evidence(self, state: dict[str, Any]) -> Any:
        every, closed = {name: _Series(*one) for name, one in state.items()}, {}
        for name, old in every.items():
            series: dict[str, Any] = {"tally": self._tally(old.closed, old), "screen": _screen(old)}
            series |= {"set_aside": old.set_aside, "is_signed": True}
            if groups := old.closed[2]:
                series["groups"] = {"clusters": _clusters(_buckets(groups))}
            closed[name] = {"series": series}
        return {"closed": closed, "rows": self._rows(every, 0), "extremes": {}, "imported": {}}

    def segments(self, state: dict[str, Any]) -> Any:
        every, closed = {name: _Series(*one) for name, one in state.items()}, {}
        values: dict[str, Any] = {key: {"shared": {}} for key in self._keys}
        for name, old in every.items():
            by_key = {}
            for key, (tallies, pooled, *_) in old.closed.items():
                by_key[key] = {
                    "pooled": self._tally(pooled, old, len(self._keys)),
                    "tallies": {
                        self._label(text): self._tally(one, old, len(self._keys))
                        for text, one in tallies.items()
                    },
                }
                shown = (text for text, one in tallies.items() if one[0] >= _LEAST_SHOWN)
                values[key]["shared"] |= {text: self._label(text) for text in shown}
            closed[name] = {"screen": _screen(old), "by_key": by_key}
        return {"closed": closed, "rows": self._rows(every, len(self._keys)), "values": values}

    def _label(self, text: str) -> int:
        digest = blake2b(text.encode(), key=self._salt, digest_size=3).digest()
        return int.from_bytes(digest) if text else _POOLED

    def _tally(self, tally: list[Any], old: _Series, keys: int = 0) -> dict[str, Any]:
        _, of_arms, of_groups, _ = tally
        arms = sorted({arm for *_, (names, *_) in of_arms for arm in names})
        if control := self._control if of_groups else None:
            arms = sorted({*arms, control})
        is_paired = len(arms) <= _MOST_PAIRED_ARMS and any(
            one[3][1].shape[2] > 1 for one in of_arms
        )
        count, sides = len(of_arms) + len(of_groups), 2 * bool(of_groups)
        plays = np.zeros((count, _KINDS, len(arms), len(arms) if is_paired else 1))
        plain, groups, units = (
            np.zeros((count, 5, len(arms))),
            np.zeros((count, _KINDS, sides)),
            np.zeros((count, 2, sides)),
        )
        for period, (*_, (names, sums, *_)) in enumerate(of_arms):
            at, sums = np.array([arms.index(name) for name in names], int), sums.copy()
            sums[_ODD_POWERS] *= old.sign
            own = sums[:, :, 0] if sums.shape[2] == 1 else sums.diagonal(0, 1, 2)
            if is_paired:
                plays[period][:, at[:, None], at] = sums
            else:
                plays[period, :, :, 0][:, at] = own
            played = own[_PLAYED]
            plain[period][:4, at] = played, own[_Y] + played * old.origin, played, played
        variances = _variances(_buckets(of_groups)) if of_groups else np.zeros(2)
        for period, (*_, (sums,)) in enumerate(of_groups, len(of_arms)):
            total, decisions, subjects, _ = sums.sum(axis=2)
            groups[period] = _moments(decisions, total - decisions * old.origin, variances)
            units[period] = decisions, subjects
            if control:
                held_out = decisions[1]
                plain[period, :4, arms.index(control)] = held_out, total[1], held_out, held_out
        bounds = np.array([*self._bounds(of_arms), *self._bounds(of_groups)], np.int64).reshape(
            -1, 4
        )
        order = bounds[:, 3].argsort(kind="stable")
        arrays = {
            "bounds": bounds,
            "plain": plain,
            "plays": plays,
            "groups": groups,
            "units": units,
        }
        found = {"arms": arms, "size": int(np.prod(plays.shape[1:])), "copies": 4 * keys or 1}
        return found | {name: array[order] for name, array in arrays.items()}

    def _bounds(self, periods: list[Any]) -> list[list[int]]:
        """The periods' request numbers were not stored, so they are estimated from the periods'
        counts.
        """
        counts = np.cumsum([0, *(one[2] for one in periods)])
        edges = (counts / max(counts[-1], 1) * self._draws).astype(int)
        return [
            [edges[at], max(edges[at + 1] - 1, edges[at]), *one[:2]]
            for at, one in enumerate(periods)
        ]

    def _rows(self, every: dict[str, _Series], keys: int) -> dict[str, Any] | None:
        """Convert the rows that were still waiting for their block to fill."""
        named = [(name, _Row(*row)) for name, old in every.items() for row in old.rows]
        if not named:
            return None
        rows, names = [row for _, row in named], sorted(every)
        probabilities = np.zeros((len(rows), max(len(row.arms) for row in rows)))
        before, after = np.full((2, len(rows), len(names)), np.nan)
        for at, (name, row) in enumerate(named):
            probabilities[at, : len(row.probabilities)] = row.probabilities
            (after if row.times > 0 else before)[at, names.index(name)] = row.outcome
        labels = [[self._label(text) for text in row.labels] for row in rows]
        return {
            "offers": [row.arms for row in rows],
            "names": names,
            "number": np.full(len(rows), max(self._draws - 1, 0)),
            "made_at": np.array([row.serial for row in rows]),
            "offer": np.arange(len(rows)),
            "index": np.array([row.played for row in rows]),
            "probabilities": probabilities,
            "is_play": np.array([bool(row.probabilities) for row in rows]),
            "group": np.array([-1 if row.bucket is None else row.holdout for row in rows], np.int8),
            "is_top": np.array([not row.is_lower for row in rows]),
            "is_first": np.array([row.first for row in rows]),
            "bucket": np.array(
                [at if row.bucket is None else row.bucket for at, row in enumerate(rows)], np.uint16
            ),
            "default": np.array([row.outcome if row.is_default else np.nan for row in rows]),
            "context": np.zeros((len(rows), 0), np.float32),
            "labels": np.array(labels, np.int32).reshape(len(rows), keys),
            "before": before,
            "after": after,
            "weights": np.ones_like(after),
        }


def _screen(old: _Series) -> dict[str, Any]:
    return {"origin": old.origin, "fences": {"recent": np.array(old.recent, float)}}


def _buckets(periods: list[Any]) -> Floats:
    found: Floats = np.sum([sums for *_, (sums,) in periods], axis=0)
    return found


def _variances(buckets: Floats) -> Floats:
    """The variance of one decision's outcome in each group, including any effect of returning
    subjects.
    """
    totals, decisions = buckets[:2]
    counts = np.maximum(decisions.sum(axis=1), 1)
    residuals = totals - decisions * (totals.sum(axis=1) / counts)[:, None]
    found: Floats = (residuals**2).sum(axis=1) / counts
    return found


def _moments(n: Floats, y: Floats, variance: Floats) -> Floats:
    mean = y / np.maximum(n, 1)
    y2, y3 = n * (mean**2 + variance), n * mean * (mean**2 + 3 * variance)
    return np.array([n, n, n, y, n, y, y2, n, y, y2, y3])


def _clusters(buckets: Floats) -> dict[str, Any]:
    totals, decisions, subjects, _ = buckets
    count, total = decisions.sum(axis=1), totals.sum(axis=1)
    plain = np.array([count, total, _moments(count, total, _variances(buckets))[_Y + 1]])
    sums = np.array([decisions, totals, decisions, subjects])
    return {"names": ["learner", "holdout"], "plain": plain, "buckets": sums}

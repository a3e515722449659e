"""Converts a state of version 1 of `auto` into a model of version 3.

The arms' sums carry over. The old regression had different terms, so it is carried over as
synthetic outcomes that wait to be learned: rows are drawn from the features that it knew, each with
the loss that it predicted.
"""

from struct import pack
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
State = dict[str, Any]

_NO_FEATURE = "\0 "
_NUMBER, _CATEGORY, _SPARSE, _OF_ARM = 0, 1, 2, 4
_LEADING_NUMBERS = 32
_SIZES = 8
_WEIGHT, _TOTAL, _PULLS, _SQUARES, _COUNTS, _EXCESS, _SUMS = 0, 1, 2, 3, 5, 21, 37
_NOTES, _LAST_LOSS = 11, 4
_FEWEST_ROWS, _MOST_ROWS = 6, 1_024
_BLOCK = 32


def converted(state: State) -> State | None:
    """Convert a state. The result's `sums` have only the arms' totals, in version 2's columns."""
    old = state["roster"]
    # The learner had not yet seen ten different outcomes.
    if not (state["ruler"] and old["names"]):
        return None
    unit, radius = state["ruler"]["unit"], state["ruler"]["unit"] * state["noise"]["radius"]
    centres, noises, counts = old["body"][:, :3].T * [[unit], [unit**2], [1]]
    typical, pulls = float(np.median(centres)), old["tail"][:, 0]
    origin = state["ruler"]["origin"] + unit * state["level"]["now"] + typical
    sums, notes = np.zeros((len(counts), _SUMS)), np.zeros((len(counts), _NOTES))
    sums[:, _WEIGHT], sums[:, _TOTAL] = counts, counts * (centres - typical)
    sums[:, _PULLS], sums[:, _SQUARES], notes[:, _LAST_LOSS:] = pulls, pulls * noises, np.nan
    for (row, band), tally in zip(old["bands"].tolist(), old["tallies"].tolist(), strict=True):
        at = min(abs(band), _SIZES) - 1 + _SIZES * (band > 0)
        sums[row, [_COUNTS + at, _EXCESS + at]] += tally[0], unit * tally[1]
    means = dict(zip(old["names"], (origin + centres - typical).tolist(), strict=True))
    steps = {"steps": np.full(_BLOCK, radius / 2), "usual": np.full(2, radius / 2)}
    repeat_rate = old["population"]["familiarity"]
    return {
        "outcomes": state["noise"]["outcomes"],
        "origin": origin,
        "waiting": _outcomes(state["context"], unit, means) if state["context"]["terms"] else {},
        "noise": {"radius": radius, "reach": radius, **steps},
        "arms": {"names": old["names"], "sums": sums, "notes": notes, "repeat_rate": repeat_rate},
    }


def _outcomes(old: State, unit: float, means: dict[str, float]) -> State:
    terms, stored = old["terms"], old["moments"]
    moments = np.zeros((len(stored["idle"]), len(terms) + 2, len(terms) + 2))
    triangle = np.tri(len(terms) + 2, dtype=bool)
    moments[:, triangle] = moments.mT[:, triangle] = stored["triangles"]
    of_arm = np.array([False, *(arm[0] != _NO_FEATURE for _, arm in terms)])
    priors = np.maximum(old["relevance"] * [np.ones(len(of_arm)), ~of_arm], 1e-9)
    slopes, total = unit * _coefficients(moments, priors)[:, 1:], moments.sum(axis=0)
    if (count := min(int(total[0, 0]) // 2, _MOST_ROWS)) < _FEWEST_ROWS:
        return {}

    rng = np.random.default_rng(0)
    rows, values = _draw(old, total / total[0, 0], count, rng)
    arms = rng.permutation(np.resize(list(means), count)).tolist()
    effects = np.vecdot(values, slopes[[stored["groups"].get(arm, 0) for arm in arms]])
    losses = effects + [means[arm] for arm in arms]
    # Each row comes twice, with the old noise added once and subtracted once, so no mean moves.
    noise = unit * old["noise_variance"] ** 0.5
    return {
        "arms": [arm for arm in arms for _ in range(2)],
        "losses": (losses[:, None] + [noise, -noise]).ravel().tolist(),
        "is_reported": [False] * 2 * count,
        "is_timed": [False] * 2 * count,
        "offered": [len(means)] * 2 * count,
        "contexts": [row for row in rows for _ in range(2)],
        "features": [(b"", b"")] * 2 * count,
    }


def _coefficients(moments: Array, priors: Array) -> Array:
    """Each group's coefficients: a shared part plus its own. Group 0 has only the shared part."""
    grams, targets = moments[:, :-1, :-1], moments[:, :-1, -1]
    shared_precision, own_precision = 1 / priors
    covariances = np.zeros(grams.shape)
    covariances[1:] = np.linalg.inv(grams[1:] + np.diag(own_precision))
    passed = covariances * own_precision
    passed[0] = np.eye(len(own_precision))
    left = grams[0] + own_precision[:, None] * (passed[0] - passed[1:]).sum(axis=0)
    right = (targets[:, None] @ passed).sum(axis=0)[0]
    shared = np.linalg.solve(left + np.diag(shared_precision), right)
    both: Array = shared + (covariances @ (targets - grams @ shared)[..., None])[..., 0]
    return both


def _draw(
    old: State, means: Array, count: int, rng: np.random.Generator
) -> tuple[list[tuple[bytes, bytes]], Array]:
    """Draw rows of packed keys and values. Also returns the old terms' values for each row."""
    names = {name for tracker in old["scouts"] for name in tracker["counts"]}
    scaled: dict[tuple[str, int], Any] = {
        (_NO_FEATURE, side): np.ones(count) for side in (0, _OF_ARM)
    }
    found: list[dict[int, float]] = [{} for _ in range(count)]
    for at, (context, arm) in enumerate(old["terms"], 1):
        if _NO_FEATURE not in (context[0], arm[0]):
            continue
        (name, centre, scale), side = (arm, _OF_ARM) if context[0] == _NO_FEATURE else (context, 0)
        key, mean = _key(name, side, names), means[0, at]
        if is_number := "\0#" in name:
            drawn = rng.normal(mean, max(means[at, at] - mean**2, 0) ** 0.5, count)
        else:
            drawn = 1.0 * (rng.random(count) < mean)
        scaled[name, side] = drawn
        for row, value in zip(found, drawn.tolist(), strict=True):
            if is_number or value:
                row[key] = centre + scale * value
    blank = np.zeros(count)
    values = [
        scaled.get((c[0], 0), blank) * scaled.get((a[0], _OF_ARM), blank) for c, a in old["terms"]
    ]
    rows = [(pack(f"{len(row)}q", *row), pack(f"{len(row)}d", *row.values())) for row in found]
    return rows, np.column_stack(values)


def _key(name: str, side: int, names: set[str]) -> int:
    """Turn an old feature name into a key.

    An old name is a path and a NUL, followed by `=` and a category, or by `#` and an optional
    position.
    """
    path, part = name.split("\0", 1)
    if part[0] == "=":
        is_code = part[1:].lstrip("-").isdecimal() and f"{path}\0#" in names
        return _field(path, _SPARSE if is_code else _CATEGORY, side) | _hash(part[1:]) >> 3 << 3
    if part == "#":
        return _field(path, _NUMBER, side)
    position = int(part[1:])
    kind = _NUMBER if position < _LEADING_NUMBERS else _SPARSE
    return _field(path + "#", kind, side) | position << 3


def _field(path: str, kind: int, side: int) -> int:
    return _hash(f"{side}{kind}{path}") >> 1 << 32 | side | kind


def _hash(text: str) -> int:
    return crc32(text.encode(errors="replace"))

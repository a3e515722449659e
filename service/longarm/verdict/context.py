"""Reduces variance by subtracting what the context predicts, as CUPED does (Deng and others, 2013).

Each context is hashed into a short vector, its sketch, and the outcomes are regressed on the sketch
within each arm. The model does not have to be right. Weighting by 1/p gives every arm the same
contexts on average, so the subtraction biases no gap.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice, repeat
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from longarm.common.arrays import Floats
from longarm.verdict.estimates import divide

WIDTH = 24

_MAX_VALUES = 32
_NUMBER, _CATEGORY, _IGNORED = range(3)
_KINDS = {int: _NUMBER, float: _NUMBER, str: _CATEGORY, bool: _CATEGORY}
_OUTCOMES_PER_COLUMN = 10
_FULL_WEIGHT_OUTCOMES = 100
"""An arm with fewer outcomes than this gets less weight in the regression."""
_NOISE_MULTIPLE = 4
"""The context must explain this many times the variance that a useless one explains on average."""
_ROUNDING = 1e-9


def sketches(contexts: Sequence[Mapping[str, Any] | None]) -> NDArray[np.float32]:
    """One row for each context. Each value is added to two columns, so a collision loses little."""
    if not any(contexts):
        return np.zeros((len(contexts), 0), np.float32)
    plain = [context or {} for context in contexts]
    values = list(chain.from_iterable([context.values() for context in plain]))
    if max(map(len, plain)) > _MAX_VALUES or dict in map(type, values):
        plain = [dict(islice(_flattened("", context), _MAX_VALUES)) for context in plain]
        values = list(chain.from_iterable([context.values() for context in plain]))
    kinds = np.fromiter(map(_KINDS.get, map(type, values), repeat(_IGNORED)), np.int8, len(values))
    texts, amounts = np.fromiter(values, object, len(values)), (kinds == _CATEGORY).astype(float)
    amounts[kinds == _NUMBER] = texts[kinds == _NUMBER]
    texts[kinds != _CATEGORY] = None
    pairs = zip(chain.from_iterable(plain), texts.tolist(), strict=True)
    codes, size = np.fromiter(map(_Hashes().__getitem__, pairs), np.int64), len(plain) * WIDTH
    rows = np.repeat(np.arange(0, size, WIDTH), list(map(len, plain)))
    first = codes % WIDTH
    second = (first + 1 + (codes >> 8) % (WIDTH - 1)) % WIDTH
    found = np.bincount(rows + first, amounts, size).astype(float)
    found += np.bincount(rows + second, np.where(codes >> 31, -1.0, 1.0) * amounts, size)
    return found.reshape(-1, WIDTH).astype(np.float32)


def _flattened(path: str, context: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in context.items():
        if isinstance(value, dict):
            yield from _flattened(f"{path}{key}.", value)
        else:
            yield path + key, value


class _Hashes(dict[tuple[str, object], int]):
    """Caches the hash of a key and its category. The category is None for a number."""

    def __missing__(self, pair: tuple[str, object]) -> int:
        self[pair] = crc32(f"{pair[0]}={pair[1]}".encode()) * 0x9E3779B1 >> 16 & 0xFFFFFFFF
        return self[pair]


def products(context: NDArray[np.float32], outcomes: Floats, multiplicity: Floats) -> Floats:
    """The regression's cross products: XᵀX, where X holds 1, the sketch and the outcome."""
    columns = np.zeros((len(outcomes), WIDTH + 2))
    columns[:, 0], columns[:, 1 : 1 + context.shape[1]], columns[:, -1] = 1, context, outcomes
    found: Floats = (columns.T * multiplicity) @ columns
    return found


class Adjustment(NamedTuple):
    slopes: Floats
    usual: float
    """The mean prediction. It is added back, so that adjusted means keep their level."""
    unexplained: Floats
    """For each arm, the share of its variance that remains after the adjustment."""
    explained: float
    """The share of the pooled variance that the context explains."""


def adjustment(by_arm: Floats) -> Adjustment | None:
    """Fit the slopes to each arm's `products`. Gives None if the context explains only noise."""
    counts, totals = by_arm[:, 0, 0], by_arm[:, 0, 1:]
    means = divide(totals, counts[:, None])
    spreads = by_arm[:, 1:, 1:] - totals[:, :, None] * means[:, None]
    # Arms get equal weight, as they do in a gap, so the slopes stay put when the traffic shifts.
    weights = 1 / np.maximum(counts, _FULL_WEIGHT_OUTCOMES)
    pooled, count = (
        np.tensordot(weights, spreads, 1),
        float(divide((weights @ counts) ** 2, weights**2 @ counts)),
    )
    varies = pooled.diagonal() > _ROUNDING * np.tensordot(weights, by_arm, 1).diagonal()[1:]
    used = np.flatnonzero(varies[:-1])
    if not (len(used) and varies[-1]) or count < _OUTCOMES_PER_COLUMN * (len(used) + len(counts)):
        return None
    units, slopes = np.sqrt(pooled.diagonal()[used]), np.zeros(WIDTH)
    correlations = pooled[np.ix_(used, used)] / units / units[:, None]
    fitted, _, rank, _ = np.linalg.lstsq(correlations, pooled[used, -1] / units, _ROUNDING)
    explained = float(fitted @ (pooled[used, -1] / units) / pooled[-1, -1])
    if explained <= (by_noise := _NOISE_MULTIPLE * rank / count):
        return None
    # The slopes grow gradually from 0, since a sudden start could undo a proof made without them.
    slopes[used] = (1 - by_noise / explained) * fitted / units
    residual = np.append(-slopes, 1)
    # The slopes were fitted to these same outcomes, so correct for the overfitting.
    left = np.maximum(spreads @ residual @ residual, 0) * (count + rank) / (count - rank)
    whole = spreads[:, -1, -1]
    shares = np.where(counts > _OUTCOMES_PER_COLUMN, divide(left, whole), 1.0)
    if ((whole <= 0) & (left > 0) & (counts > 1)).any():
        # Adjusting an arm whose outcomes are constant would only add noise.
        return None
    return Adjustment(
        slopes, float(totals.sum(axis=0)[:-1] @ slopes / counts.sum()), shares, explained
    )

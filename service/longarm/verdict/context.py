"""Taking out of the outcomes what the context predicts, as CUPED does (Deng and others, 2013).

A context is hashed into a short vector, and outcomes are regressed on that within each arm. The
model need not be right: the weights 1/p give every arm the same contexts on average, so whatever is
subtracted biases no gap.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice, repeat
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from longarm.verdict.estimates import Floats, divide

WIDTH = 24

_MOST_VALUES = 32
_NUMBER, _CATEGORY, _IGNORED = range(3)
_KINDS = {int: _NUMBER, float: _NUMBER, str: _CATEGORY, bool: _CATEGORY}
_OUTCOMES_A_COLUMN = 10
_FULL_SAY = 100
"""An arm with fewer outcomes counts for less."""
_BEYOND_LUCK = 4
"""Times the share of the variance that a useless context explains on average."""
_ROUNDING = 1e-9


def sketches(contexts: Sequence[Mapping[str, Any] | None]) -> NDArray[np.float32]:
    """A row for each context. A value adds to two columns, so that a collision loses little."""
    if not any(contexts):
        return np.zeros((len(contexts), 0), np.float32)
    plain = [context or {} for context in contexts]
    values = list(chain.from_iterable([context.values() for context in plain]))
    if max(map(len, plain)) > _MOST_VALUES or dict in map(type, values):
        plain = [dict(islice(_flattened("", context), _MOST_VALUES)) for context in plain]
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
    """By a key and its category, which is None for a number."""

    def __missing__(self, pair: tuple[str, object]) -> int:
        self[pair] = crc32(f"{pair[0]}={pair[1]}".encode()) * 0x9E3779B1 >> 16 & 0xFFFFFFFF
        return self[pair]


def products(context: NDArray[np.float32], outcomes: Floats, multiplicity: Floats) -> Floats:
    """The sums of products of 1, the sketch's columns and the outcome."""
    columns = np.zeros((len(outcomes), WIDTH + 2))
    columns[:, 0], columns[:, 1 : 1 + context.shape[1]], columns[:, -1] = 1, context, outcomes
    found: Floats = (columns.T * multiplicity) @ columns
    return found


class Adjustment(NamedTuple):
    slopes: Floats
    usual: float
    """The mean of what they predict."""
    unexplained: Floats
    """For each arm, the share of its variance that is left."""
    explained: float
    """The share of all the arms' variance that it predicts."""


def adjustment(by_arm: Floats) -> Adjustment | None:
    """From each arm's `products`. None where the context predicts no more than luck would."""
    counts, totals = by_arm[:, 0, 0], by_arm[:, 0, 1:]
    means = divide(totals, counts[:, None])
    spreads = by_arm[:, 1:, 1:] - totals[:, :, None] * means[:, None]
    # Each arm has the same say, as it has in a gap. So the slopes stay when the traffic moves.
    weights = 1 / np.maximum(counts, _FULL_SAY)
    pooled, count = (
        np.tensordot(weights, spreads, 1),
        float(divide((weights @ counts) ** 2, weights**2 @ counts)),
    )
    varies = pooled.diagonal() > _ROUNDING * np.tensordot(weights, by_arm, 1).diagonal()[1:]
    used = np.flatnonzero(varies[:-1])
    if not (len(used) and varies[-1]) or count < _OUTCOMES_A_COLUMN * (len(used) + len(counts)):
        return None
    units, slopes = np.sqrt(pooled.diagonal()[used]), np.zeros(WIDTH)
    correlations = pooled[np.ix_(used, used)] / units / units[:, None]
    fitted, _, rank, _ = np.linalg.lstsq(correlations, pooled[used, -1] / units, _ROUNDING)
    explained = float(fitted @ (pooled[used, -1] / units) / pooled[-1, -1])
    if explained <= (by_luck := _BEYOND_LUCK * rank / count):
        return None
    # It fades in, since a sudden start could take away a proof that was made without it.
    slopes[used] = (1 - by_luck / explained) * fitted / units
    residual = np.append(-slopes, 1)
    # The slopes were fitted to these very outcomes, which flatters them by about this much.
    left = np.maximum(spreads @ residual @ residual, 0) * (count + rank) / (count - rank)
    whole = spreads[:, -1, -1]
    shares = np.where(counts > _OUTCOMES_A_COLUMN, divide(left, whole), 1.0)
    if ((whole <= 0) & (left > 0) & (counts > 1)).any():
        return None  # An arm whose outcomes are constant would only gain noise.
    return Adjustment(
        slopes, float(totals.sum(axis=0)[:-1] @ slopes / counts.sum()), shares, explained
    )

"""The conditions that a tree may split on. They are published, so none may identify a visitor.

A field or a category is used only if many visitors share it, a category appears only as a hash, and
a threshold is a round number between two quantiles.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from longarm.common.values import MAX_NUMBER
from longarm_client._hashing import text_hash
from longarm_client._local.model import as_category

FeaturePath = tuple[str | int, ...]
FeatureKey = tuple[FeaturePath, int | None]
"""A feature's path in the context, and the hash of its category if it has one."""

FEWEST_VISITORS = 10

_MOST_VALUES = 256
"""The most values that are read from one context."""
_MOST_CUTS, _FEWEST_CUTS = 16, 4
_MOST_THRESHOLDS = 512
_MOST_CATEGORIES = 256
_LEADING_NUMBERS = 32
_BELOW_ALL = -2 * MAX_NUMBER
"""A threshold that only a missing number is below."""


class Example(NamedTuple):
    context: Mapping[str, Any] | None
    subject: str | None


class Conditions(NamedTuple):
    features: list[FeatureKey]
    thresholds: list[float]
    below: NDArray[np.bool_]
    """A row for each example, and a column for each condition."""


def conditions(examples: Sequence[Example], salt: str) -> Conditions:
    numbers: defaultdict[FeaturePath, dict[int, float]] = defaultdict(dict)
    categories: defaultdict[tuple[FeaturePath, str | None], list[int]] = defaultdict(list)
    for row, example in enumerate(examples):
        for path, value in islice(_values(example.context or {}), _MOST_VALUES):
            if type(value) in (int, float):
                numbers[path][row] = value
            else:
                categories[path, as_category(value)].append(row)

    visitors = [row if one.subject is None else one.subject for row, one in enumerate(examples)]
    found = Conditions([], [], np.zeros((len(examples), 0), bool))
    columns = [found.below]
    common = sorted(numbers, key=lambda path: -len(numbers[path]))
    common = common[: _MOST_THRESHOLDS // _FEWEST_CUTS]
    for path in common:
        by_row = numbers[path]
        one_each = {visitors[row]: value for row, value in by_row.items()}.values()
        cuts = _cuts(sorted(one_each), min(_MOST_CUTS, _MOST_THRESHOLDS // len(common)))
        column = np.full(len(examples), -np.inf)
        column[list(by_row)] = list(by_row.values())
        if len(one_each) >= FEWEST_VISITORS and len(by_row) < len(examples):
            cuts.append(_BELOW_ALL)
        found.features.extend([(path, None)] * len(cuts))
        found.thresholds.extend(cuts)
        columns.append(column[:, None] < np.array(cuts))
        if _may_be_codes(by_row.values()):
            for row, value in by_row.items():
                categories[path, as_category(value)].append(row)

    shared = Counter({key: len({visitors[r] for r in rows}) for key, rows in categories.items()})
    for (path, text), count in shared.most_common(_MOST_CATEGORIES):
        if text is not None and count >= FEWEST_VISITORS:
            found.features.append((path, text_hash(salt, text)))
            found.thresholds.append(1)
            columns.append(np.ones((len(examples), 1), bool))
            columns[-1][categories[path, text]] = False
    return found._replace(below=np.hstack(columns))


def _values(context: Mapping[str, Any]) -> Iterator[tuple[FeaturePath, Any]]:
    """Flatten a context, the shallowest values first.

    A number in a list is keyed by its index, and a text in a list by the list's own path.
    """
    waiting: list[tuple[FeaturePath, Any]] = [((key,), value) for key, value in context.items()]
    for path, value in waiting:
        if isinstance(value, dict):
            waiting += [((*path, key), item) for key, item in value.items()]
        elif isinstance(value, list):
            for place, item in enumerate(value[:_LEADING_NUMBERS]):
                waiting.append((path if isinstance(item, str | bool) else (*path, place), item))
        else:
            yield path, value


def _may_be_codes(values: Any) -> bool:
    """Whether these look like codes, such as store numbers: more integers than thresholds can
    split.
    """
    distinct = set(values)
    return len(distinct) > _MOST_CUTS and all(type(value) is int for value in distinct)


def _cuts(values: Sequence[float], most: int) -> list[float]:
    if len(values) < FEWEST_VISITORS:
        return []
    edge = FEWEST_VISITORS // 2 - 1
    places = np.linspace(edge, len(values) - 1 - edge, min(most + 1, len(values) // edge))
    quantiles = sorted({values[round(place)] for place in places})
    return [_roundest(low, high) for low, high in pairwise(quantiles)]


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits in the middle half of the interval."""
    middle, reach = (low + high) / 2, (high - low) / 4
    first = -math.ceil(math.log10(max(abs(low), abs(high))))
    rounded = (round(middle, digits) for digits in range(first, first + 18))
    return next((one for one in rounded if abs(one - middle) <= reach), middle)

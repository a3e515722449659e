"""Numbers and names as a report's sentences show them."""

import math
from collections.abc import Iterable, Sequence
from itertools import count, pairwise
from json import dumps

from msgspec import json

from longarm.decisions.readers.segments import POOLED

_NAMES_SHOWN = 3
_ROUNDING_ERROR = 1e-11


def figure(value: float, extra: int = 0) -> str:
    """Three significant digits and `extra` more. Only the very large or small get an exponent."""
    if 100 <= abs(value) < 1e12:
        return f"{value:,.{max(3 + extra - len(str(int(abs(value)))), 0)}f}"
    return f"{value:.{3 + extra}g}"


def extra_digits(pairs: Iterable[tuple[float, float]]) -> int:
    """What it takes for rounding to hide no pair's difference, as it would of 120.1 and 120.4."""
    apart = [pair for pair in pairs if not math.isclose(*pair, rel_tol=_ROUNDING_ERROR)]

    def is_enough(extra: int) -> bool:
        return all(
            abs(float(figure(value, extra).replace(",", "")) - value) <= abs(one - other) / 4
            for one, other in apart
            for value in (one, other)
        )

    return next(filter(is_enough, count()))


def figures(*values: float) -> list[str]:
    """Values that are read together, such as an estimate and its interval's ends."""
    extra = extra_digits(pairwise(sorted(values)))
    return [figure(value, extra) for value in values]


def json_text(value: object) -> str:
    return "" if value is None else dumps(value, ensure_ascii=False)


def listed(parts: Sequence[str]) -> str:
    if len(parts) > _NAMES_SHOWN + 1:
        parts = [*parts[:_NAMES_SHOWN], f"{len(parts) - _NAMES_SHOWN} more"]
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def quoted(*names: str) -> str:
    return listed([f"“{name}”" for name in names])


def segment_name(label: str) -> str:
    if label == POOLED:
        return "one of the rarer values"
    value = json.decode(label)
    return "missing" if value is None else quoted(value) if isinstance(value, str) else label

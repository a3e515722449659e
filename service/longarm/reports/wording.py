"""Numbers and names as a report's sentences show them."""

import math
from collections.abc import Iterable, Sequence
from itertools import count, pairwise
from json import dumps

from msgspec import json

from longarm.common.instants import Instant, to_datetime
from longarm.decisions.findings import OTHER_VALUES

_NAMES_SHOWN = 3
_ROUNDING_ERROR = 1e-11


def figure(value: float, extra: int = 0) -> str:
    """Format with 3 + `extra` significant digits. Only extreme values get an exponent."""
    if 100 <= abs(value) < 1e12:
        return f"{value:,.{max(3 + extra - len(str(int(abs(value)))), 0)}f}"
    return f"{value:.{3 + extra}g}"


def extra_digits(pairs: Iterable[tuple[float, float]]) -> int:
    """The extra digits needed so that rounding keeps each pair apart, such as 120.1 and 120.4."""
    apart = [pair for pair in pairs if not math.isclose(*pair, rel_tol=_ROUNDING_ERROR)]

    def is_enough(extra: int) -> bool:
        return all(
            abs(float(figure(value, extra).replace(",", "")) - value) <= abs(one - other) / 4
            for one, other in apart
            for value in (one, other)
        )

    return next(filter(is_enough, count()))


def figures(*values: float) -> list[str]:
    """Format values that are read together, such as an estimate and the ends of its interval."""
    extra = extra_digits(pairwise(sorted(values)))
    return [figure(value, extra) for value in values]


def probability_text(share: float) -> str:
    """Format a probability as a percentage, but never as 0% or 100%, since it is an estimate."""
    return "<1%" if share < 0.01 else ">99%" if share > 0.99 else f"{share:.0%}"


def moment(time: Instant) -> str:
    return f"{to_datetime(time):%Y-%m-%d %H:%M} UTC"


def period(start: Instant, end: Instant) -> str:
    first, last = (f"{to_datetime(time):%Y-%m-%d %H:%M:%S}" for time in (start, end))
    if first == last:
        return f"on {first[:10]} at {first[11:]} UTC"
    if first[:10] == last[:10]:
        return f"on {first[:10]} from {first[11:]} to {last[11:]} UTC"
    return f"from {first[:16]} to {last[:16]} UTC"


def json_text(value: object) -> str:
    return "" if value is None else dumps(value, ensure_ascii=False)


def listed(parts: Sequence[str]) -> str:
    if len(parts) > _NAMES_SHOWN + 1:
        parts = [*parts[:_NAMES_SHOWN], f"{len(parts) - _NAMES_SHOWN} more"]
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def quoted(*names: str) -> str:
    return listed([f"“{name}”" for name in names])


def segment_name(label: str) -> str:
    if label == OTHER_VALUES:
        return "one of the rarer values"
    return _value_name(json.decode(label))


def _value_name(value: object) -> str:
    """A list stands for a cell of a private context, and has one value for each key."""
    if isinstance(value, list):
        return f"({', '.join(map(_value_name, value))})"
    return "missing" if value is None else quoted(value) if isinstance(value, str) else dumps(value)

"""Numbers and names as a report's sentences show them."""

from collections.abc import Sequence

from msgspec import json

from longarm.decisions.readers.segments import POOLED

_NAMES_SHOWN = 3


def figure(value: float) -> str:
    """Three significant digits, with an exponent only for the very large or small."""
    return f"{value:,.0f}" if 100 <= abs(value) < 1e12 else f"{value:.3g}"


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

"""Personalizer's lists of feature objects, as a context or an arm's features."""

from collections.abc import Sequence
from typing import Any

from longarm.common.values import Context

FeatureList = list[Context | None] | None


def merged(objects: Sequence[dict[str, Any] | None] | None) -> dict[str, Any] | None:
    """Merge the objects into one, so that a feature's place in the list does not matter."""
    values: dict[str, list[Any]] = {}
    for features in objects or ():
        for name, value in _learned(features or {}).items():
            values.setdefault(name, []).append(value)
    return {name: _joined(found) for name, found in values.items()} or None


def _learned(value: Any) -> Any:
    """Personalizer ignores a feature or a namespace whose name starts with _."""
    if isinstance(value, dict):
        return {name: _learned(item) for name, item in value.items() if not name.startswith("_")}
    return [_learned(item) for item in value] if isinstance(value, list) else value


def _joined(values: list[Any]) -> Any:
    """A name that comes more than once keeps all its values."""
    if len(values) == 1:
        return values[0]
    return merged(values) if all(isinstance(value, dict) for value in values) else values

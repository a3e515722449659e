"""A context as named numbers, for the learners that cannot read JSON."""

from typing import Any

Feature = tuple[str, str | None]
"""The path of a value, and the value itself unless it is a number."""


def flatten(document: Any) -> dict[Feature, float]:
    """The shallowest values come first. A list is read as tags."""
    flat: dict[Feature, float] = {}
    waiting = [("", document)] if document else []
    for path, value in waiting:
        if type(value) in (int, float):
            flat[path, None] = value
        elif isinstance(value, dict):
            waiting += [(f"{path}.{key}", item) for key, item in value.items()]
        elif isinstance(value, list):
            waiting += [(path, item) for item in value]
        else:
            flat[path, str(value)] = 1.0
    return flat


def is_number(feature: Feature) -> bool:
    return feature[1] is None

"""The context's keys and values, which the caller has pinned."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from longarm_client._errors import LongarmError, invalid
from longarm_client._values import as_context

Declared: TypeAlias = Mapping[str, Sequence[str | int | bool | None]]


def checked(declared: Declared) -> dict[str, list[Any]]:
    """A copy in plain JSON values, which the caller cannot change afterwards."""
    try:
        copy = as_context(declared)
    except LongarmError as error:
        raise ValueError(str(error)) from None
    for key, values in copy.items():
        is_list = isinstance(values, list) and values
        if not is_list or any(isinstance(value, float | list | dict) for value in values):
            raise ValueError(
                f"`context`: {key!r} must have a list of texts, integers, booleans or None"
            )
    if not copy:
        raise ValueError("`context` must have at least one key")
    return copy


def places_of(context: Mapping[str, Any] | None, declared: Declared) -> dict[str, int]:
    """By key, the place of its value among the declared ones. An error never quotes a value."""
    given = as_context(context or {})
    for key in given.keys() - declared.keys():
        raise invalid(f"context: the key {key!r} was not declared, so nothing was sent")
    places = {}
    for key, values in declared.items():
        texts, text = list(map(_as_json, values)), _as_json(given.get(key))
        if text not in texts:
            fault = "has a value that was not declared" if key in given else "is missing"
            raise invalid(f"context: {key!r} {fault}, so nothing was sent")
        places[key] = texts.index(text)
    return places


def _as_json(value: Any) -> str:
    """As JSON, True is not 1. A whole float is its integer, as in a table with missing values."""
    return json.dumps(int(value) if type(value) is float and value.is_integer() else value)

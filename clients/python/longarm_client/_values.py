"""Converts an application's own values to the JSON that the server takes."""

import json
from collections.abc import Mapping
from datetime import date, time
from decimal import Decimal
from enum import Enum
from numbers import Integral
from typing import Any
from uuid import UUID

from longarm_client._errors import invalid

LARGEST_NUMBER = 1e15

_DEEPEST = 32


def as_text(id_: Any) -> Any:
    """Turns an integer or a UUID into text. Any other value is left for the server to check."""
    is_id = isinstance(id_, Integral | UUID) and not isinstance(id_, bool)
    return str(id_) if is_id else id_


def as_subject(id_: Any) -> Any:
    """Like `as_text`, but an empty id, as from a missing cookie, becomes None."""
    return None if id_ == "" else as_text(id_)


def as_context(context: Any) -> dict[str, Any]:
    """Copies a context as the server will read it: plain JSON values, with ids as text."""
    if not (type(context) is dict or isinstance(context, Mapping)):
        raise invalid("context: it must be a mapping of names to values")
    try:
        return _as_object(context, 1)
    except (TypeError, ValueError) as error:
        raise invalid(f"`context` cannot be sent as JSON: {error}") from None


def copied(value: Any) -> Any:
    """A deep copy of a JSON value, which the caller may then change."""
    if type(value) is dict:
        return {key: copied(item) for key, item in value.items()}
    return [copied(item) for item in value] if type(value) is list else value


def _as_object(mapping: Mapping[Any, Any], depth: int) -> dict[str, Any]:
    try:
        "".join(mapping)  # the quickest test that every key is text
        copy = dict(mapping)
    except TypeError:
        copy = {_as_key(key): value for key, value in mapping.items()}
    for key, value in copy.items():
        kind = type(value)
        if kind is float or kind is int:
            if not -LARGEST_NUMBER <= value <= LARGEST_NUMBER:
                copy[key] = _as_value(value, depth)
        elif kind is not str:
            copy[key] = _as_value(value, depth)
    return copy


def _as_key(key: Any) -> str:
    [text] = json.loads(_dumps({as_text(key): 0}))
    return str(text)


def _as_value(value: Any, depth: int) -> Any:
    if isinstance(value, float):
        if not -LARGEST_NUMBER <= value <= LARGEST_NUMBER:
            raise ValueError(f"numbers must be finite and at most {LARGEST_NUMBER:.0e} in size")
        return float(value)
    if value is None or type(value) is bool:
        return value
    if isinstance(value, int):
        return int(value) if abs(value) <= LARGEST_NUMBER else str(int(value))
    if isinstance(value, str):
        return str.__str__(value)  # an enum's own `__str__` would give its name
    if depth > _DEEPEST:
        raise ValueError(f"it nests more than {_DEEPEST} levels deep")
    if isinstance(value, list | tuple):
        return [_as_value(item, depth + 1) for item in value]
    if isinstance(value, Mapping):
        return _as_object(value, depth + 1)
    return _as_value(_plain(value), depth + 1)


def encode(body: Any) -> bytes:
    try:
        return _dumps(body).encode()
    except (TypeError, ValueError, RecursionError) as error:
        fields = body.items() if isinstance(body, Mapping) else ()
        culprit = next((f"`{name}`" for name, value in fields if not _fits(value)), "the body")
        raise invalid(f"{culprit} cannot be sent as JSON: {error}") from None


def _fits(value: Any) -> bool:
    try:
        _dumps(value)
    except (TypeError, ValueError, RecursionError):
        return False
    return True


def _plain(value: Any) -> Any:
    if isinstance(value, Decimal):
        return float(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, UUID):
        return str(value)
    if isinstance(value, Enum):
        return value.value
    if hasattr(value, "tolist"):  # numpy's scalars and arrays
        return value.tolist()
    raise TypeError(f"it holds a {type(value).__name__}")


_dumps = json.JSONEncoder(
    allow_nan=False, check_circular=False, separators=(",", ":"), default=_plain
).encode

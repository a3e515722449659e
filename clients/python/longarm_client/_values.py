"""From an application's own values to the JSON that the server takes."""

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
    """An id as the server takes it. What is no id is left for the server to refuse."""
    is_id = isinstance(id_, Integral | UUID) and not isinstance(id_, bool)
    return str(id_) if is_id else id_


def as_subject(id_: Any) -> Any:
    """An empty one, as from a missing cookie, is no subject."""
    return None if id_ == "" else as_text(id_)


def as_context(context: Any) -> dict[str, Any]:
    """A copy, as the server reads it: plain JSON values, with ids as text."""
    if type(context) is dict:
        for value in context.values():
            kind = type(value)
            if kind is float or kind is int:
                if not -LARGEST_NUMBER <= value <= LARGEST_NUMBER:
                    break
            elif not (kind is str or kind is bool or value is None):
                break
        else:
            try:
                "".join(context)  # the quickest test that every key is text
                return context.copy()
            except TypeError:
                pass
    if not isinstance(context, Mapping):
        raise invalid("context: it must be a mapping of names to values")
    text = encode({"context": _keys_as_text(context)})
    read: dict[str, Any] = json.loads(text, parse_int=_amount_or_id, parse_float=_amount)["context"]
    return read


def copied(value: Any) -> Any:
    """A JSON value that shares nothing with this one, so that a caller may change it."""
    if type(value) is dict:
        return {key: copied(item) for key, item in value.items()}
    return [copied(item) for item in value] if type(value) is list else value


def _keys_as_text(value: Any, depth: int = 0) -> Any:
    if depth > _DEEPEST:
        return value  # too deep for the server, and perhaps endless
    if isinstance(value, Mapping):
        return {as_text(key): _keys_as_text(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_keys_as_text(item, depth + 1) for item in value]
    return value


def _amount_or_id(digits: str) -> int | str:
    return digits if abs(number := int(digits)) > LARGEST_NUMBER else number


def _amount(text: str) -> float:
    if abs(number := float(text)) > LARGEST_NUMBER:
        raise invalid(f"context: numbers may be at most {LARGEST_NUMBER:.0e} in size")
    return number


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


_dumps = json.JSONEncoder(allow_nan=False, separators=(",", ":"), default=_plain).encode

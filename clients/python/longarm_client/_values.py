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


def as_context(value: Any, depth: int = 0) -> Any:
    """An integer that is too large for a quantity is an id, and so becomes text."""
    if depth > _DEEPEST:
        return value  # too deep for the server, and perhaps endless
    if isinstance(value, Mapping):
        return {as_text(key): as_context(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_context(item, depth + 1) for item in value]
    if hasattr(value, "tolist"):
        return as_context(value.tolist(), depth + 1)
    return str(value) if isinstance(value, int) and abs(value) > LARGEST_NUMBER else value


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

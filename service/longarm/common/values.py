"""Types that limit what users may send. A value that passes can be stored and summed safely."""

import math
from collections.abc import Iterable
from datetime import datetime
from functools import partial
from typing import Annotated, Any

import msgspec
from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetPydanticSchema,
)
from pydantic_core import CoreSchema, ErrorDetails, core_schema

from longarm.common.errors import Cause, InvalidFieldError, in_one_line

MAX_ARMS = 1_000
MAX_BATCH = 1_000
MAX_NESTING = 32
MAX_NUMBER = 1e15
MIB = 2**20

LONGEST_NAME = 256
_WITHOUT_NUL = r"^[^\x00]*$"
_CONTAINERS = dict, list
_encode_json = msgspec.json.Encoder().encode


class Strict(BaseModel):
    """A model that refuses unknown fields, and never guesses that "0.9" or `true` is a number."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, strict=True, allow_inf_nan=False, use_attribute_docstrings=True
    )


class Answer(BaseModel):
    model_config = ConfigDict(
        use_attribute_docstrings=True, json_schema_serialization_defaults_required=True
    )


def check_json(value: Any, depth: int, largest: float) -> Any:
    """Return `value` if it is safe to store. `depth` is how deeply it is nested in the request."""
    level = [value]
    while level:
        deeper: list[Any] = []
        for item in level:
            if isinstance(item, str):
                _check_text(item)
            elif isinstance(item, _CONTAINERS):
                if depth >= MAX_NESTING:
                    raise ValueError(f"JSON may nest at most {MAX_NESTING} levels deep")
                deeper += ["".join(item), *item.values()] if isinstance(item, dict) else item
            elif item is not None and not -largest <= item <= largest:
                raise ValueError(f"numbers must be finite and at most {largest:.0e} in size")
        level, depth = deeper, depth + 1
    return value


def check_context(context: dict[str, Any]) -> dict[str, Any]:
    """Return the context as it will be stored. The loop is a fast path for flat, plain values."""
    for value in context.values():
        kind = type(value)
        if kind is str:
            if not value.isprintable():  # neither a NUL nor a surrogate is printable
                break
        elif kind is float or kind is int:
            if not -MAX_NUMBER <= value <= MAX_NUMBER:
                break
        elif kind is not bool and value is not None:
            break
    else:
        if "".join(context).isprintable():
            return context
    checked: dict[str, Any] = check_json(ids_as_text(context), depth=1, largest=MAX_NUMBER)
    return checked


def ids_as_text(value: Any, depth: int = 0) -> Any:
    """Turn integers that are too large to be amounts into text, so that they count as ids."""
    if isinstance(value, int) and abs(value) > MAX_NUMBER:
        return str(value)
    if isinstance(value, dict) and depth < MAX_NESTING:
        return {key: ids_as_text(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list) and depth < MAX_NESTING:
        return [ids_as_text(item, depth + 1) for item in value]
    return value


def _id_schema(*_: object) -> CoreSchema:
    """Text is checked without a call into Python, since a batch holds thousands of ids."""
    text = core_schema.str_schema(
        min_length=1, max_length=LONGEST_NAME, pattern=_WITHOUT_NUL, strict=True
    )
    digits = core_schema.no_info_after_validator_function(str, core_schema.int_schema(strict=True))
    return core_schema.union_schema(
        [text, core_schema.chain_schema([digits, text])],
        mode="left_to_right",
        custom_error_type="id",
        custom_error_message=f"must be an integer, or text of 1 to {LONGEST_NAME} characters "
        "with no NUL and no half of a surrogate pair",
        serialization=core_schema.simple_ser_schema("str"),
    )


def json_size(value: Any) -> int:
    return 0 if value is None else len(_encode_json(value))


def _check_text(text: str) -> None:
    if "\0" in text or not (text.isascii() or _is_unicode(text)):
        raise ValueError("text may not hold a NUL or half of a surrogate pair")


def _is_unicode(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


def _check_features(features: Any) -> Any:
    is_vector = isinstance(features, list) and {*map(type, features)} <= {int, float}
    if not (isinstance(features, dict) or (is_vector and features)):
        raise ValueError("must be an object of named values, or a list of numbers")
    return check_json(features if is_vector else ids_as_text(features), depth=3, largest=MAX_NUMBER)


def _check_is_text(time: Any) -> Any:
    if not isinstance(time, str) or "-" not in time[1:]:
        raise ValueError("must be a time such as 2026-01-31T09:00:00Z")
    return time


def _check_year(time: datetime) -> datetime:
    if not 1900 <= time.year <= 9000:
        raise ValueError("the year must be from 1900 to 9000")
    return time


def _check_order(bounds: list[float]) -> list[float]:
    if bounds[0] > bounds[1]:
        raise ValueError("must be [low, high], in that order")
    return bounds


ExperimentName = Annotated[str, Field(max_length=256, pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$")]
Name = Annotated[str, Field(min_length=1, max_length=LONGEST_NAME, pattern=_WITHOUT_NUL)]
Id = Annotated[str, GetPydanticSchema(_id_schema)]
"""An application's own id. An integer is taken as its digits, so 42 and "42" are the same."""
Number = Annotated[float, Field(ge=-MAX_NUMBER, le=MAX_NUMBER)]
Bounds = Annotated[list[Number], Field(min_length=2, max_length=2), AfterValidator(_check_order)]
Time = Annotated[
    AwareDatetime, Field(strict=False), BeforeValidator(_check_is_text), AfterValidator(_check_year)
]
Context = Annotated[dict[str, Any], AfterValidator(check_context)]
Payload = Annotated[
    Any, AfterValidator(partial(check_json, depth=3, largest=math.nextafter(math.inf, 0)))
]
ArmFeatures = Annotated[
    Any,
    AfterValidator(_check_features),
    Field(
        json_schema_extra={
            "anyOf": [{"type": "object"}, {"type": "array", "items": {"type": "number"}}]
        }
    ),
]


def explain(errors: Iterable[ErrorDetails]) -> str:
    """Validation errors in one line. It names fields and never values, which may be private."""
    return in_one_line(causes_of(errors))


def causes_of(errors: Iterable[ErrorDetails]) -> list[Cause]:
    return list(map(_cause_of, errors))


def _cause_of(error: ErrorDetails) -> Cause:
    details = error.get("ctx", {})
    if isinstance(raised := details.get("error"), InvalidFieldError):
        return raised.cause._replace(path=(*error["loc"], *raised.cause.path))
    reason = _PLAIN_CAUSES.get(error["type"]) or error["msg"].removeprefix("Value error, ")
    if details.get("pattern") == _WITHOUT_NUL:
        reason = "text may not hold a NUL"
    return Cause(error["loc"], reason, error["type"], details)


_PLAIN_CAUSES = {
    "extra_forbidden": "unknown field",
    "model_type": "must be a JSON object",
    "model_attributes_type": "must be a JSON object",
    "string_unicode": "text may not hold half of a surrogate pair",
}

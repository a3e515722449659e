"""Base classes for other protocols' JSON, and the conversion to a native request."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError
from pydantic.alias_generators import to_camel

from longarm.common.errors import ExperimentNotFoundError, InvalidRequestError
from longarm.common.values import ExperimentName, Strict, explain

Native = TypeVar("Native")

_experiment_name = TypeAdapter(ExperimentName)
_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


class Body(Strict):
    """A request's body. Unknown fields are ignored, since the protocol's clients cannot
    be changed.
    """

    model_config = ConfigDict(extra="ignore", alias_generator=to_camel)


class Message(BaseModel):
    """A response's body."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        use_attribute_docstrings=True,
    )


def native(request: type[Native], experiment: str, **fields: Any) -> Native:
    """A request to this experiment, held to the same limits as one that came over `/act`."""
    try:
        _experiment_name.validate_python(experiment)
    except ValidationError:
        raise ExperimentNotFoundError(experiment) from None
    try:
        valid: Native = _adapter(request).validate_python({"experiment": experiment, **fields})
    except ValidationError as invalid:
        raise InvalidRequestError(explain(invalid.errors())) from None
    return valid

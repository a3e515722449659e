"""Helpers for batches, in which the refusal of one item does not affect the others."""

from collections.abc import Callable, Iterable, Sequence
from typing import Annotated, Any, TypeVar

from pydantic import (
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)
from pydantic_core import ErrorDetails

from longarm.common.errors import InvalidRequestError, RefusalError
from longarm.common.values import MAX_BATCH, explain

T = TypeVar("T")
U = TypeVar("U")

Results = list[T | RefusalError]
"""For each item of a batch in order, its result or its refusal."""


def _with_refusals(items: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    try:
        return validate(items)
    except ValidationError as invalid:
        causes: dict[Any, list[ErrorDetails]] = {}
        for error in invalid.errors():
            if not error["loc"]:
                raise
            causes.setdefault(error["loc"][0], []).append(error | {"loc": error["loc"][1:]})
    valid = iter(validate([item for at, item in enumerate(items) if at not in causes]))
    return [
        InvalidRequestError(explain(causes[at])) if at in causes else next(valid)
        for at in range(len(items))
    ]


Checked = Annotated[list[T], WrapValidator(_with_refusals)]
"""A list in which validation replaces each invalid item by its refusal."""
Items = Annotated[list[T], Field(max_length=MAX_BATCH), WrapValidator(_with_refusals)]
"""A `Checked` list that is limited to the size of one HTTP request's batch."""


def each(step: Callable[[T], U], items: Iterable[T | RefusalError]) -> Results[U]:
    """Call `step` on each item that has not been refused yet, and keep any refusal in its place."""
    results: Results[U] = []
    for item in items:
        try:
            results.append(item if isinstance(item, RefusalError) else step(item))
        except RefusalError as refusal:
            results.append(refusal.with_traceback(None))
    return results


def together(step: Callable[[list[T]], Sequence[U]], items: Results[T]) -> Results[U]:
    """Call `step` once, with all the items that have not been refused yet."""
    accepted = [item for item in items if not isinstance(item, RefusalError)]
    return merged(items, step(accepted) if accepted else [])


def merged(items: Results[Any], results: Sequence[U]) -> Results[U]:
    """Replace the items that were not refused by `results`, in order."""
    if len(results) == len(items):
        return list(results)
    found = iter(results)
    return [item if isinstance(item, RefusalError) else next(found) for item in items]

"""The batch forms, in which one item's failure does not touch the others."""

from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

from pydantic import Field, ValidationError, ValidatorFunctionWrapHandler, WrapValidator

from longarm.common.errors import InvalidRequestError, RefusalError
from longarm.common.values import MAX_BATCH, Strict, explain
from longarm.common.values import Answer
from longarm.decisions.schemas import ActAnswer, ActRequest, FeedbackRequest, Receipt
from longarm.http.problems import Problem, problem

T = TypeVar("T")


def _or_refusal(item: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    try:
        return validate(item)
    except ValidationError as invalid:
        return InvalidRequestError(explain(invalid.errors()))


Items = Annotated[list[Annotated[T, WrapValidator(_or_refusal)]], Field(max_length=MAX_BATCH)]
"""An item that is not valid is replaced by its refusal."""


class ActBatch(Strict):
    requests: Items[ActRequest]


class FeedbackBatch(Strict):
    requests: Items[FeedbackRequest]


class Failed(Answer):
    error: Problem


class ActResults(Answer):
    results: list[ActAnswer | Failed]


class FeedbackResults(Answer):
    results: list[Receipt | Failed]


def with_failures(results: Sequence[T | RefusalError]) -> list[T | Failed]:
    return [Failed(error=problem(r)) if isinstance(r, RefusalError) else r for r in results]

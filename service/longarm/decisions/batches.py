"""The batch forms, in which one item's failure does not touch the others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

from pydantic import Field, ValidationError, ValidatorFunctionWrapHandler, WrapValidator

from longarm.common.errors import InvalidRequestError, RefusalError
from longarm.common.values import MAX_BATCH, Answer, Strict, explain
from longarm.decisions.schemas import (
    ActAnswer,
    ActRequest,
    FeedbackRequest,
    Receipt,
    WithdrawRequest,
)
from longarm.http.problems import Problem, problem
from longarm.keys.model import Caller
from longarm.runtime.engine import Engine
from longarm.runtime.tasks import Task

Request = TypeVar("Request")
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


class WithdrawBatch(Strict):
    requests: Items[WithdrawRequest]


class Failed(Answer):
    error: Problem


@dataclass
class ActResults:
    results: list[ActAnswer | Failed]


@dataclass
class FeedbackResults:
    results: list[Receipt | Failed]


def with_failures(results: Sequence[T | RefusalError]) -> list[T | Failed]:
    return [Failed(error=problem(r)) if isinstance(r, RefusalError) else r for r in results]


async def run_each(
    engine: Engine,
    caller: Caller,
    make_task: Callable[[Caller, Request], Task[Any, T]],
    requests: Sequence[Request | RefusalError],
) -> list[T | RefusalError]:
    """A batch: each request's answer or refusal, in order. One may have been refused already."""
    items: list[Task[Any, T] | RefusalError] = []
    for request in requests:
        try:
            items.append(
                request if isinstance(request, RefusalError) else make_task(caller, request)
            )
        except RefusalError as refusal:
            items.append(refusal)
    tasks = [item for item in items if not isinstance(item, RefusalError)]
    results = iter(await engine.writer.submit(tasks) if tasks else [])
    return [item if isinstance(item, RefusalError) else next(results) for item in items]

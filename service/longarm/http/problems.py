"""Refusals as RFC 9457 problem documents, in answers and in the OpenAPI schema."""

import math
from collections.abc import Iterable, Sequence
from http import HTTPStatus
from typing import Any, TypeVar

from fastapi import Response

from longarm.common import errors
from longarm.common.errors import RefusalError
from longarm.common.values import Answer

T = TypeVar("T")

MEDIA_TYPE = "application/problem+json"


class MalformedJsonError(RefusalError):
    """The body is not JSON."""

    code, status = "malformed_json", 400


class MethodNotAllowedError(RefusalError):
    """The route does not take this method."""

    code, status = "method_not_allowed", 405


class BodyTooLargeError(RefusalError):
    """The body is larger than 1 MiB."""

    code, status = "body_too_large", 413


class RateLimitedError(RefusalError):
    """This client key is used too often from this address. See `Retry-After`."""

    code, status = "rate_limited", 429

    def __init__(self, wait_seconds: float) -> None:
        super().__init__("too many requests with this key from this address")
        self.wait_seconds = wait_seconds


class Problem(Answer):
    type: str = "about:blank"
    title: str
    status: int
    code: str
    """Stable: programs may rely on it."""
    detail: str
    """The field and the cause, for people."""


def reason_of(refusal: RefusalError) -> str:
    # The message may quote an unknown field's name, which need not be valid Unicode.
    return str(refusal).encode(errors="replace").decode()


def problem(refusal: RefusalError) -> Problem:
    status = refusal.status
    detail = reason_of(refusal)
    return Problem(title=HTTPStatus(status).phrase, status=status, code=refusal.code, detail=detail)


def refusal_headers(refusal: RefusalError) -> dict[str, str]:
    if isinstance(refusal, RateLimitedError):
        return {"Retry-After": str(math.ceil(refusal.wait_seconds))}
    if isinstance(refusal, errors.UnavailableError):
        return {"Retry-After": "1"}
    return {"WWW-Authenticate": "Bearer"} if isinstance(refusal, errors.UnauthorizedError) else {}


def problem_response(refusal: RefusalError) -> Response:
    document = problem(refusal)
    return Response(
        document.model_dump_json(), document.status, refusal_headers(refusal), MEDIA_TYPE
    )


def documented(refusals: Iterable[type[RefusalError]]) -> dict[int | str, dict[str, Any]]:
    """The OpenAPI responses of a route that may refuse in these ways."""
    lines: dict[int, list[str]] = {}
    for refusal in refusals:
        lines.setdefault(refusal.status, []).append(f"`{refusal.code}`: {refusal.__doc__}")
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {
        status: {"description": "\n\n".join(text), "content": content}
        for status, text in sorted(lines.items())
    }


class Failed(Answer):
    """An item of a batch that was refused."""

    error: Problem


def with_failures(results: Sequence[T | RefusalError]) -> list[T | Failed]:
    return [Failed(error=problem(r)) if isinstance(r, RefusalError) else r for r in results]

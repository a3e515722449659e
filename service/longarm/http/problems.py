"""Refusals as RFC 9457 problem documents, in answers and in the OpenAPI schema."""

import math
from collections.abc import Iterable
from http import HTTPStatus
from typing import Any

from fastapi import Response

from longarm.common import errors
from longarm.common.errors import RefusalError
from longarm.common.values import Answer

MEDIA_TYPE = "application/problem+json"


class MalformedJsonError(RefusalError):
    """The body is not JSON."""

    code = "malformed_json"


class MethodNotAllowedError(RefusalError):
    """The route does not take this method."""

    code = "method_not_allowed"


class BodyTooLargeError(RefusalError):
    """The body is larger than 1 MiB."""

    code = "body_too_large"


class RateLimitedError(RefusalError):
    """This client key is used too often from this address. See `Retry-After`."""

    code = "rate_limited"

    def __init__(self, wait_seconds: float) -> None:
        super().__init__("too many requests with this key from this address")
        self.wait_seconds = wait_seconds


STATUSES: dict[type[RefusalError], int] = {
    MalformedJsonError: 400,
    errors.UnauthorizedError: 401,
    errors.ForbiddenError: 403,
    errors.NotFoundError: 404,
    errors.ExperimentNotFoundError: 404,
    errors.DecisionNotFoundError: 404,
    MethodNotAllowedError: 405,
    errors.ExperimentExistsError: 409,
    errors.RequestIdReusedError: 409,
    errors.FeedbackConflictError: 409,
    errors.AlreadyImportedError: 409,
    errors.NoActiveArmError: 409,
    errors.WouldForgetError: 409,
    errors.LastAdminKeyError: 409,
    errors.WindowClosedError: 410,
    errors.PreconditionFailedError: 412,
    BodyTooLargeError: 413,
    errors.InvalidRequestError: 422,
    errors.NotLocalError: 422,
    RateLimitedError: 429,
    errors.FailureError: 500,
    errors.UnreadableStateError: 500,
    errors.OverloadedError: 503,
    errors.DatabaseUnavailableError: 503,
}


class Problem(Answer):
    type: str = "about:blank"
    title: str
    status: int
    code: str
    """Stable: programs may rely on it."""
    detail: str
    """The field and the cause, for people."""


def reason_of(refusal: RefusalError) -> str:
    # It may quote the name of an unknown field, which need not be valid text.
    return str(refusal).encode(errors="replace").decode()


def problem(refusal: RefusalError) -> Problem:
    status = STATUSES[type(refusal)]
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
        lines.setdefault(STATUSES[refusal], []).append(f"`{refusal.code}`: {refusal.__doc__}")
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {
        status: {"description": "\n\n".join(text), "content": content}
        for status, text in sorted(lines.items())
    }

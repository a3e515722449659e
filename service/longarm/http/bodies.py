"""Reads a request's body, within limits."""

import json
from typing import Any

from fastapi import Request

from longarm.common.errors import InvalidRequestError
from longarm.common.values import MAX_NESTING
from longarm.http.problems import BodyTooLargeError, MalformedJsonError

MAX_BODY_BYTES = 2**20
BODY_BYTES = "body_bytes"
"""The key in a request's ASGI scope that says how many bytes of its body were read."""


async def read_body(request: Request) -> bytes:
    chunks, size = [], 0
    async for chunk in request.stream():
        size = request.scope[BODY_BYTES] = size + len(chunk)
        if size > MAX_BODY_BYTES:
            raise BodyTooLargeError("the body may be at most 1 MiB")
        chunks.append(chunk)
    return b"".join(chunks)


def parse_json(body: bytes) -> Any:
    """NaN and invalid Unicode are let through, so that validation can name the field that holds
    them.
    """
    try:
        return json.loads(body.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise MalformedJsonError("the body must be JSON in UTF-8") from None
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise MalformedJsonError(f"the body is not JSON: {error.msg} at {place}") from None
    except RecursionError:
        raise InvalidRequestError(f"JSON may nest at most {MAX_NESTING} levels deep") from None
    except ValueError:
        raise InvalidRequestError("a number has too many digits") from None

"""The base class of an adapter's routes, which have their own key header and shape of errors."""

from abc import abstractmethod
from typing import Any, ClassVar

from fastapi import Request, Response
from starlette.convertors import PathConvertor, register_url_convertor

from longarm.adapters.wire import Message
from longarm.common.errors import RefusalError
from longarm.http.problems import refusal_headers
from longarm.keys.guard import GuardedRoute
from longarm.keys.model import Session

_COMMON_CAUSES = {
    401: "The key is missing, wrong or revoked.",
    403: "The key does not allow this.",
    503: "Overload, or the database did not answer. See `Retry-After`.",
}


class _AnyText(PathConvertor):
    """`{id:text}` in a path: an id that the caller made may hold a slash or a line break."""

    regex = r"[\s\S]*"


register_url_convertor("text", _AnyText())


class AdapterRoute(GuardedRoute):
    key_header: ClassVar[str]
    """The header in which the protocol's clients send the key. A bearer key is accepted too."""

    @abstractmethod
    def failure(self, request: Request, refusal: RefusalError) -> Message: ...

    def key(self, request: Request) -> str | Session | None:
        return request.headers.get(self.key_header) or super().key(request)

    def refuse(self, request: Request, refusal: RefusalError) -> Response:
        body = self.failure(request, refusal).model_dump_json(exclude_none=True)
        return Response(body, status_of(refusal), refusal_headers(refusal), "application/json")

    def document_refusals(self) -> dict[int | str, dict[str, Any]]:
        """The native refusals do not apply. The adapter's router lists its own, with
        `documented`.
        """
        return {}


def status_of(refusal: RefusalError) -> int:
    """The native status, except that both protocols know a bad request only as a 400."""
    status = refusal.status
    return 400 if status in (413, 422) else status


def documented(failure: type[Message], causes: dict[int, str]) -> dict[int | str, dict[str, Any]]:
    """The OpenAPI responses of routes that refuse in the shape of `failure`."""
    responses: dict[int | str, dict[str, Any]] = {
        status: {"model": failure, "description": cause}
        for status, cause in sorted((_COMMON_CAUSES | causes).items())
    }
    # Without a default, FastAPI would add a 422 that is never sent.
    return responses | {"default": {"model": failure, "description": "Any other refusal."}}

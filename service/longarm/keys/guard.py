"""The route classes. They check the key, read the body, and turn refusals into responses."""

from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from inspect import signature
from typing import Annotated, Any, TypeVar

import msgspec
from fastapi import Depends, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import TypeAdapter, ValidationError
from starlette.requests import ClientDisconnect
from starlette.types import Message

from longarm.common import errors
from longarm.common.errors import FailureError, InvalidRequestError, RefusalError
from longarm.common.values import explain
from longarm.http import problems
from longarm.http.bodies import BODY_BYTES, parse_json, read_body
from longarm.keys.gate import Gate, RequestContext
from longarm.keys.model import Role, Session
from longarm.runtime.failures import log_failure, log_outage
from longarm.runtime.writer import Waiter, waiter

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])
Handler = Callable[[Request], Coroutine[Any, Any, Response]]

_encode = msgspec.json.Encoder(enc_hook=lambda model: msgspec.Raw(model.model_dump_json())).encode


@dataclass(frozen=True)
class Access:
    """A decorator that says which roles may use an endpoint. Unmarked endpoints are for admins."""

    roles: frozenset[Role] = frozenset()
    needs_key: bool = True

    def __call__(self, endpoint: Endpoint) -> Endpoint:
        vars(endpoint)["access"] = self
        return endpoint


for_everyone = Access(needs_key=False)
for_readers = Access(frozenset({Role.READER, Role.EDITOR}))
for_editors = Access(frozenset({Role.EDITOR}))
for_servers = Access(frozenset({Role.SERVER}))
for_applications = Access(frozenset({Role.SERVER, Role.CLIENT}))


async def _current_context(request: Request) -> RequestContext:
    ctx: RequestContext = request.scope["ctx"]
    return ctx


CurrentContext = Annotated[RequestContext, Depends(_current_context)]


class GuardedRoute(APIRoute):
    """The base of all routes. An adapter subclasses it to read its own key header and
    word errors.
    """

    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        self.access: Access = getattr(endpoint, "access", Access())
        super().__init__(path, endpoint, **options)
        self.responses = self.document_refusals() | self.responses
        if self.access.needs_key:
            self.openapi_extra = {"security": [{"key": []}]} | (self.openapi_extra or {})

    def key(self, request: Request) -> str | Session | None:
        scheme, _, key = request.headers.get("authorization", "").partition(" ")
        return key.strip() if scheme.lower() == "bearer" else None

    def refuse(self, request: Request, refusal: RefusalError) -> Response:
        return problems.problem_response(refusal)

    def document_refusals(self) -> dict[int | str, dict[str, Any]]:
        refusals: list[type[RefusalError]] = []
        if self.access.needs_key:
            refusals += [errors.UnauthorizedError, errors.ForbiddenError, InvalidRequestError]
            refusals += [errors.OverloadedError, errors.DatabaseUnavailableError]
        if Role.CLIENT in self.access.roles:
            refusals += [problems.RateLimitedError]
        if self.body_field:
            refusals += [problems.MalformedJsonError, problems.BodyTooLargeError]
        if self.param_convertors:
            refusals += [errors.ExperimentNotFoundError, errors.NotFoundError]
        return problems.documented(refusals)

    def get_route_handler(self) -> Handler:
        call_endpoint = self.endpoint_caller()

        async def handle(request: Request) -> Response:
            ctx = None
            waiter.set(waiting := Waiter(request.is_disconnected))
            try:
                if self.access.needs_key:
                    gate: Gate = request.scope["state"]["gate"]
                    ctx = await gate.admit(request, self.key(request), self.access.roles)
                    request.scope["ctx"] = ctx
                return await call_endpoint(request)
            except RefusalError as refusal:
                if isinstance(refusal, errors.UnavailableError):
                    log_outage(refusal)
                return self.refuse(request, refusal)
            except RequestValidationError as invalid:
                # The first part of a location is "body", "path" or "query".
                causes = [error | {"loc": error["loc"][1:]} for error in invalid.errors()]
                return self.refuse(request, InvalidRequestError(explain(causes)))
            except ClientDisconnect:
                return Response(status_code=400)
            except Exception as error:
                log_failure(error)
                return self.refuse(request, FailureError())
            finally:
                if ctx:
                    ctx.settle_up(request.scope.get(BODY_BYTES, 0), waiting.seconds)

        return handle

    def endpoint_caller(self) -> Handler:
        call_endpoint = super().get_route_handler()
        is_optional = self.body_field and not self.body_field.field_info.is_required()

        async def with_parsed_body(request: Request) -> Response:
            body = await read_body(request)
            return await call_endpoint(_as_json(request, body or b"{}" if is_optional else body))

        return with_parsed_body if self.body_field else call_endpoint


class ChangingRoute(GuardedRoute):
    """Refuses query parameters on a write, which must not go ahead in spite of `?dry_run=true`."""

    def endpoint_caller(self) -> Handler:
        call_endpoint = super().endpoint_caller()

        async def without_query(request: Request) -> Response:
            for name in request.query_params:
                raise InvalidRequestError(f"{name[:64]}: this route takes no such parameter")
            return await call_endpoint(request)

        return call_endpoint if self.methods == {"GET"} else without_query


class DirectRoute(GuardedRoute):
    """A fast route for an endpoint `(body, ctx) -> answer` on an application's request path.

    It bypasses FastAPI's dependency solver, which would cost a quarter of its throughput.
    """

    def endpoint_caller(self) -> Handler:
        if list(signature(self.endpoint).parameters) != ["body", "ctx"] or self.dependencies:
            raise TypeError(f"{self.path} would be documented with dependencies that never run")
        validate = TypeAdapter(self.endpoint.__annotations__["body"]).validator.validate_python

        async def call_endpoint(request: Request) -> Response:
            try:
                body = validate(parse_json(await read_body(request)))
            except ValidationError as invalid:
                raise InvalidRequestError(explain(invalid.errors())) from None
            answer = await self.endpoint(body, request.scope["ctx"])
            return Response(_encode(answer), media_type="application/json")

        return call_endpoint


def _as_json(request: Request, body: bytes) -> Request:
    """A copy of the request whose body is read as JSON, whatever its `Content-Type` says."""

    async def receive() -> Message:
        return {"type": "http.request", "body": body}

    parse_json(body)  # FastAPI's own refusals of a broken body would not name the cause
    headers = [(b"content-type", b"application/json"), *request.scope["headers"]]
    return Request({**request.scope, "headers": headers}, receive)

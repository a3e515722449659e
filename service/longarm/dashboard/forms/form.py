"""A form's values as they were typed, and its errors by field."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Self, TypeVar
from urllib.parse import parse_qsl, urlencode

from fastapi import Request
from pydantic import ValidationError

from longarm.common.errors import Cause, ForbiddenError, InvalidRequestError, WouldForgetError
from longarm.common.values import causes_of
from longarm.dashboard.wording import sentence
from longarm.http.bodies import read_body

T = TypeVar("T")

Locate = Callable[[Cause], tuple[str, str]]
"""Gives the field that a cause is about, and the message to show beside that field."""

_MOST_FIELDS = 250


@dataclass
class Form:
    values: dict[str, str] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)

    @classmethod
    async def read(cls, request: Request) -> Self:
        return cls.decode(await read_body(request))

    @classmethod
    def decode(cls, body: bytes) -> Self:
        try:
            return cls(dict(parse_qsl(body.decode(), errors="strict", max_num_fields=_MOST_FIELDS)))
        except ValueError:
            raise InvalidRequestError("the body is not a form in UTF-8") from None

    @classmethod
    def for_editing(cls, values: dict[str, str]) -> Self:
        """A form that carries a hidden copy of its values. Saving can then change only what was
        edited, and so does not undo what someone else has changed meanwhile."""
        return cls(values | {"original": urlencode(values)})

    def original(self) -> Self:
        """The form as it was first shown."""
        return self.decode(self["original"].encode())

    def __getitem__(self, name: str) -> str:
        return self.values.get(name, "").strip()

    def parsed(self, name: str, parse: Callable[[str], T]) -> T | None:
        """None if the field is empty, or if `parse` raises a `ValueError`, which is then shown."""
        try:
            return parse(self[name]) if self[name] else None
        except ValueError as error:
            self.add_error(name, str(error))
            return None

    def require(self, name: str, message: str) -> None:
        if not self[name]:
            self.add_error(name, message)

    def require_tick(self, name: str) -> None:
        self.require(name, "tick this to go on")

    def add_error(self, name: str, message: str) -> None:
        """A field keeps its first error."""
        self.errors.setdefault(name, sentence(message))

    @contextmanager
    def catching_refusals(self, locate: Locate, forget: str = "forget") -> Iterator[None]:
        """Turn a refusal into errors of the form.

        `forget` names the checkbox that lets a change forget what retention has deleted.
        """
        try:
            yield
        except ValidationError as invalid:
            for cause in causes_of(invalid.errors()):
                self.add_error(*locate(cause))
        except (InvalidRequestError, ForbiddenError) as refusal:
            for cause in refusal.causes or [Cause((), str(refusal))]:
                self.add_error(*locate(cause))
        except WouldForgetError as refusal:
            self.add_error(forget, f"{refusal.reason}; to go on, an admin must tick this")

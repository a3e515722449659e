"""A form as it was filled in, and what is wrong with it, by field."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Self, TypeVar
from urllib.parse import parse_qsl

from fastapi import Request
from pydantic import ValidationError

from longarm.common.errors import InvalidRequestError, WouldForgetError
from longarm.common.values import explain
from longarm.dashboard.wording import sentence
from longarm.http.bodies import read_body

T = TypeVar("T")

_MOST_FIELDS = 200
_PLACE = re.compile(r"(?:[a-z_]+(?:\[\d+\])?(?:\.[a-z_-]+)*: )+")
_PLAIN_WORDS = {
    "Field required": "fill this in",
    "String should have at least 1 character": "fill this in",
    "Input should be": "it must be",
    "String should have": "it may have",
    "List should have": "it may have",
    " after validation": "",
}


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

    def __getitem__(self, name: str) -> str:
        return self.values.get(name, "").strip()

    def parsed(self, name: str, parse: Callable[[str], T]) -> T | None:
        """None where the field is empty, or is blamed because `parse` raised a `ValueError`."""
        try:
            return parse(self[name]) if self[name] else None
        except ValueError as error:
            self.blame(name, str(error))
            return None

    def require(self, name: str, cause: str) -> None:
        if not self[name]:
            self.blame(name, cause)

    def require_tick(self, name: str) -> None:
        self.require(name, "tick this to go on")

    def blame(self, name: str, cause: str) -> None:
        """A field keeps its first error. Beside the field, the cause need not name its place."""
        cause = cause.removeprefix(place(cause))
        for jargon, plain in _PLAIN_WORDS.items():
            cause = cause.replace(jargon, plain)
        self.errors.setdefault(name, sentence(cause))

    @contextmanager
    def blaming(
        self, locate: Callable[[str], tuple[str, str]], forget: str = "forget"
    ) -> Iterator[None]:
        """Turn a refusal into errors. `locate` gives the field and the words for each cause.

        `forget` names the box that lets a change forget what retention has deleted.
        """
        try:
            yield
        except ValidationError as invalid:
            for error in invalid.errors():
                self.blame(*locate(explain([error])))
        except InvalidRequestError as refusal:
            self.blame(*locate(str(refusal)))
        except WouldForgetError as refusal:
            self.blame(forget, str(refusal).replace("set `forget`", "tick this"))


def place(cause: str) -> str:
    """The part of a cause that names its setting, such as `holdout.share: `."""
    found = _PLACE.match(cause)
    return found.group() if found else ""

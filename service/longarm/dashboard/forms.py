"""A form as it was filled in, and what is wrong with it, by field."""

import re
from dataclasses import dataclass, field
from typing import Any, Self
from urllib.parse import parse_qsl

from fastapi import Request
from pydantic import ValidationError

from longarm.common.errors import InvalidRequestError
from longarm.common.values import explain
from longarm.dashboard.wording import sentence
from longarm.http.bodies import parse_json, read_body
from longarm.http.problems import MalformedJsonError

_MOST_FIELDS = 100
_PLACE = re.compile(r"(?:[a-z_]+(?:\[\d+\])?(?:\.[a-z_-]+)*: )+")


@dataclass
class Form:
    values: dict[str, str] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)

    @classmethod
    async def read(cls, request: Request) -> Self:
        body = await read_body(request)
        try:
            return cls(dict(parse_qsl(body.decode(), errors="strict", max_num_fields=_MOST_FIELDS)))
        except ValueError:
            raise InvalidRequestError("the body is not a form in UTF-8") from None

    def __getitem__(self, name: str) -> str:
        return self.values.get(name, "").strip()

    def touches(self, group: str) -> bool:
        """Whether a field such as `group.name` is filled in or at fault."""
        return any(name.startswith(f"{group}.") for name in [*self.values, *self.errors])

    def parse_json(self, name: str, text: str) -> Any:
        """None where the text is empty, or is not JSON and its field is blamed."""
        try:
            return parse_json(text.encode()) if text else None
        except (MalformedJsonError, InvalidRequestError) as refusal:
            self.blame(name, str(refusal).replace("the body", "this"))
            return None

    def blame(self, name: str, cause: str) -> None:
        """A field keeps its first error. Beside the field, the cause need not name its place."""
        self.errors.setdefault(name, sentence(cause.removeprefix(place(cause))))


def causes(invalid: ValidationError) -> list[str]:
    return [explain([error]) for error in invalid.errors()]


def place(cause: str) -> str:
    """The part of a cause that names its setting, such as `holdout.share: `."""
    found = _PLACE.match(cause)
    return found.group() if found else ""

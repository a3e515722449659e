"""One thing that was done to an experiment, and who did it."""

from typing import Any, NamedTuple, Self

from longarm.common.values import Strict
from longarm.keys.model import Caller


class Author(Strict):
    key: str
    note: str | None = None

    @classmethod
    def of(cls, caller: Caller) -> Self:
        return cls(key=caller.key_id or "admin", note=caller.note)


class Edit(NamedTuple):
    summary: str
    setting: str | None = None
    before: Any = None
    after: Any = None

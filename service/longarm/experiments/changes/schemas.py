from datetime import datetime
from typing import Any

from longarm.common.values import Answer


class Change(Answer):
    id: int
    at: datetime
    summary: str
    key: str | None = None
    """The id of the key that made it, or `admin` for the server's own key or none."""
    key_note: str | None = None
    setting: str | None = None
    """What changed, such as `feedback` or `arms.bold.payload`, where a setting did."""
    before: Any = None
    after: Any = None
    """A value of over 4 KiB is replaced by a text that gives its size."""


class Changes(Answer):
    changes: list[Change]
    """The newest first. For older ones, pass the last `id` as `before`."""

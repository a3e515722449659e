from datetime import datetime
from typing import Any

from longarm.common.values import Answer


class Change(Answer):
    """One entry of an experiment's record of changes."""

    id: int
    at: datetime
    summary: str
    key: str | None = None
    """The id of the key that made the change, or `admin` for the server's own key or for no key."""
    key_note: str | None = None
    """That key's note."""
    setting: str | None = None
    """The setting that changed, if any, such as `feedback` or `arms.bold.payload`."""
    before: Any = None
    after: Any = None
    """A value of over 4 KiB is replaced by a text that gives its size."""


class Changes(Answer):
    changes: list[Change]
    """The changes, the newest first. For older ones, pass the last `id` as `before`."""

from datetime import datetime

from longarm.common.values import Answer


class Change(Answer):
    id: int
    at: datetime
    summary: str


class Changes(Answer):
    changes: list[Change]
    """The newest first. For older ones, pass the last `id` as `before`."""

"""The types that belong to the SDK itself, and so are not in the OpenAPI schema."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypedDict
from uuid import UUID

Id: TypeAlias = str | int | UUID
"""An id is sent as text, so 42 and "42" are the same."""
Arms: TypeAlias = Sequence[str | Mapping[str, Any]]

Status: TypeAlias = Literal["accepted", "duplicate", "held", "ignored"]
PrivateStatus: TypeAlias = Status | Literal["scheduled"]
TrackStatus: TypeAlias = Literal["accepted", "duplicate", "held", "not_exposed", "window_closed"]


class FeedbackCounts(TypedDict):
    """The rows of `feedback_table`, counted by their result. Each row is counted once."""

    accepted: int
    repeated: int
    """Rows that had been reported before."""
    late: int
    """Rows that came after their decision's window."""
    never_exposed: int
    """Rows whose subject had no decision at that time."""
    conflicting: int
    """Rows whose decision or id already has another outcome. The earlier outcome stands."""
    held: int
    """Rows that wait for a local decision which has not been uploaded yet."""
    skipped: int
    """Empty rows that `skip_empty` left out."""

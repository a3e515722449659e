"""The arguments and statuses of acting and reporting."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypedDict
from uuid import UUID

Id: TypeAlias = str | int | UUID
"""It is sent as text, so 42 and "42" are the same."""
Arms: TypeAlias = Sequence[str | Mapping[str, Any]]

Status: TypeAlias = Literal["accepted", "duplicate", "held", "ignored"]
PrivateStatus: TypeAlias = Status | Literal["scheduled"]
TrackStatus: TypeAlias = Literal["accepted", "duplicate", "held", "not_exposed", "window_closed"]


class FeedbackCounts(TypedDict):
    """What became of a table's rows. Each is counted once."""

    accepted: int
    repeated: int
    """It had been reported before."""
    late: int
    """It came after its decision's window."""
    never_exposed: int
    """Its subject had no decision at that time."""
    conflicting: int
    """Its decision or its id already has another outcome, which stands."""
    held: int
    """It waits for a local decision that may yet be uploaded."""
    skipped: int
    """It was empty, and `skip_empty` was given."""

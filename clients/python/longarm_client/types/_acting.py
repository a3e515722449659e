"""The arguments and statuses of acting and reporting."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias
from uuid import UUID

Id: TypeAlias = str | int | UUID
"""It is sent as text, so 42 and "42" are the same."""
Arms: TypeAlias = Sequence[str | Mapping[str, Any]]

Status: TypeAlias = Literal["accepted", "duplicate", "held", "ignored"]
PrivateStatus: TypeAlias = Status | Literal["scheduled"]
TrackStatus: TypeAlias = Literal["accepted", "duplicate", "held", "not_exposed", "window_closed"]

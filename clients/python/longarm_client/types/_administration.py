"""Jobs, imports, the record of changes, and keys."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NotRequired, TypeAlias, TypedDict

from longarm_client.types._evaluations import Evaluation

ExportFormat: TypeAlias = Literal["jsonl", "csv", "dsjson"]
Role: TypeAlias = Literal["admin", "reader", "editor", "server", "client"]


class Job(TypedDict):
    id: int
    summary: str
    status: Literal["queued", "running", "done", "failed"]
    done: int
    total: int
    error: str | None
    created_at: str
    voided: int | None
    evaluation: Evaluation | None


class StartedImport(TypedDict):
    id: int
    job: Job | None
    """Set where this file was sent before and is still being learned: only wait for the job."""


class ImportedRow(TypedDict):
    row: int
    arm: str
    outcome: float | None
    probability: NotRequired[float | None]
    context: NotRequired[Mapping[str, Any] | None]
    arms: NotRequired[Sequence[str | Mapping[str, Any]] | None]
    probabilities: NotRequired[Sequence[float] | None]
    metrics: NotRequired[Mapping[str, float] | None]
    position: NotRequired[int | None]
    holdout: NotRequired[bool]
    shadow: NotRequired[bool]
    backup: NotRequired[bool]
    defaulted: NotRequired[bool]
    learned: NotRequired[Mapping[str, Any] | None]


class Erased(TypedDict):
    decisions: int


class Change(TypedDict):
    id: int
    at: str
    summary: str
    key: str | None
    key_note: str | None
    setting: str | None
    before: Any
    after: Any


class Key(TypedDict):
    id: str
    role: Role
    experiments: list[str] | None
    note: str | None
    local: bool
    created_at: str


class NewKey(Key):
    key: str

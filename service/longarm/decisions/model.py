"""One row of the log, and the id by which applications know it."""

import struct
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple, Self

from longarm.common.errors import DecisionNotFoundError
from longarm.common.instants import Instant
from longarm.learners.base import Arm, Choice

_ID_LAYOUT = struct.Struct(">iiqq")
_ID_LENGTH = 32


class Log(NamedTuple):
    """One experiment's decisions between two resets. Every stored row is keyed by it first."""

    experiment_id: int
    generation: int


class DecisionId(NamedTuple):
    """Ordered by time, which keeps inserts cheap, and ending in 64 bits that nobody can guess."""

    log: Log
    made_at: Instant
    token: int

    def __str__(self) -> str:
        return urlsafe_b64encode(_ID_LAYOUT.pack(*self.log, self.made_at, self.token)).decode()

    @classmethod
    def parse(cls, text: str) -> Self:
        try:
            experiment_id, generation, made_at, token = _ID_LAYOUT.unpack(urlsafe_b64decode(text))
        except (ValueError, struct.error):
            raise unknown_decision() from None
        if len(text) != _ID_LENGTH:  # the decoder passes over foreign characters
            raise unknown_decision()
        return cls(Log(experiment_id, generation), made_at, token)


def unknown_decision() -> DecisionNotFoundError:
    return DecisionNotFoundError(
        "there is no such decision; a reset or a deletion of its experiment also removes it"
    )


class Status(StrEnum):
    DEFERRED = "deferred"
    PENDING = "pending"
    SETTLED = "settled"
    EXPIRED = "expired"
    ABANDONED = "abandoned"


@dataclass(slots=True)
class Decision:
    log: Log
    made_at: Instant
    """No two decisions of a log share it, so it is also the key."""
    token: int
    choice: Choice
    status: Status

    expires_at: Instant
    default: float | None
    sums: bool

    holdout: bool = False
    counts_for_lift: bool = False
    public: bool = False
    """Made with a `client` key."""
    request_id: str | None = None
    subject: str | None = None
    payload: Any = None
    """Only a payload that the request brought; the others are in the experiment's settings."""

    reported: float | None = None
    """The first report, or the sum of the reports so far."""
    scale: float | None = None
    reports: dict[str, float] | None = None
    """The summed reports that came with a `feedback_id`."""
    settled_at: Instant | None = None
    settled_order: int | None = None

    @property
    def id(self) -> DecisionId:
        return DecisionId(self.log, self.made_at, self.token)

    @property
    def outcome(self) -> float:
        """What a settled decision counts as."""
        return (self.default or 0.0) if self.reported is None else self.reported

    @property
    def waits_for_window(self) -> bool:
        return self.sums or self.default is not None

    @property
    def unfinished(self) -> bool:
        return self.status in (Status.PENDING, Status.DEFERRED)

    def is_open(self, now: Instant) -> bool:
        """Its window has not ended, here or in a process whose clock is ahead."""
        settled_early = self.status is Status.SETTLED and not self.waits_for_window
        return now < self.expires_at and (self.unfinished or settled_early)

    def is_among(self, arms: Sequence[Arm]) -> bool:
        return any(arm.name == self.choice.arm.name for arm in arms)

"""One row of the log, and the id by which applications know it."""

import re
import struct
from binascii import a2b_base64, b2a_base64
from collections.abc import Mapping
from enum import StrEnum
from typing import Any, NamedTuple, Self

from msgspec import Struct

from longarm.common.errors import DecisionNotFoundError
from longarm.common.instants import SECOND, Instant
from longarm.common.logs import Log
from longarm.experiments.candidates import Candidates
from longarm.experiments.terms import MetricTerms
from longarm.learners.base import Choice

Outcomes = Mapping[str, float]
"""Numbers by name."""

OBJECTIVE = ""
"""The name of the outcome that the learner works on. No user can give another one this name."""

_PRIVATE = "private-"
_ID_LAYOUT = struct.Struct(">iiqq")
_TO_URL, _FROM_URL = bytes.maketrans(b"+/", b"-_"), bytes.maketrans(b"-_", b"+/")
_LOCAL_ID = re.compile(r"(\d{1,9})\.(\d{1,9})\.[\w-]{22,64}", re.ASCII)


class DecisionId(Struct, frozen=True):
    """Ordered by time, which keeps inserts cheap, and ending in 64 bits that nobody can guess."""

    log: Log
    serial: int
    token: int
    private: bool = False

    def __str__(self) -> str:
        packed = _ID_LAYOUT.pack(*self.log, self.serial, self.token)
        text = b2a_base64(packed, newline=False).translate(_TO_URL).decode()
        return _PRIVATE + text if self.private else text

    @classmethod
    def parse(cls, text: str) -> Self:
        text = text.removeprefix(_PRIVATE)
        try:
            packed = a2b_base64(text.encode().translate(_FROM_URL), strict_mode=True)
            experiment_id, generation, serial, token = _ID_LAYOUT.unpack(packed)
        except (ValueError, struct.error):
            raise DecisionNotFoundError from None
        if text.endswith("="):  # some versions of the decoder pass over padding
            raise DecisionNotFoundError
        return cls(Log(experiment_id, generation), serial, token)


def local_prefix(log: Log) -> str:
    """How the ids begin that SDKs make. No other id has a full stop."""
    return f"{log.experiment_id}.{log.generation}."


def local_log(decision_id: str) -> Log | None:
    """None unless an SDK made this id."""
    found = _LOCAL_ID.fullmatch(decision_id)
    return Log(int(found[1]), int(found[2])) if found else None


class Status(StrEnum):
    DEFERRED = "deferred"
    PENDING = "pending"
    SETTLED = "settled"
    EXPIRED = "expired"
    ABANDONED = "abandoned"


class Received(Struct, array_like=True, frozen=True):
    """All the feedback that a decision has had."""

    outcomes: dict[str, float] = {}
    """Of each name, the first value or the sum so far."""
    scale: float | None = None
    by_id: dict[str, dict[str, float]] = {}
    """The feedback that came with a `feedback_id`."""
    at_settling: dict[str, float] | None = None
    """The outcomes as the learner got them, where more feedback has come since."""

    @property
    def settled_with(self) -> dict[str, float]:
        return self.outcomes if self.at_settling is None else self.at_settling


NOTHING = Received()


class Group(Struct, array_like=True, frozen=True):
    """The decisions that answer one request: a ranking, and then its backups.

    Their serials follow one another.
    """

    ranked: int = 1
    size: int = 1
    asked: tuple[int, int] = (1, 0)
    """The request's `count` and `backups`."""


ALONE = Group()


class Chosen(Struct):
    """An arm that was chosen, here or elsewhere, and how."""

    candidates: Candidates
    choice: Choice
    holdout: bool = False
    policy_version: int | None = None
    """How many outcomes the learner had learned, where that is known."""
    draw: int | None = None
    """The number that its random values came from, where that is known."""
    compared: bool = False
    """It counts for the lift: the holdout could have been served, and so could the learner."""
    agreement: float | None = None
    """In shadow, the chance that the learner would have chosen the same."""
    group: Group = ALONE
    position: int = 0
    """Its place in its group, from 0."""
    swaps: tuple[float, float] = (0.0, 0.0)
    """In a ranking, the chances that it would have changed places with the arm above it, and with
    the one below, given that those two were drawn. Each is 0 where it was not worked out."""

    @property
    def is_backup(self) -> bool:
        return self.position >= self.group.ranked

    @property
    def is_ranked(self) -> bool:
        return self.position < self.group.ranked > 1

    @property
    def in_shadow(self) -> bool:
        return self.agreement is not None

    @property
    def is_learners(self) -> bool:
        """It comes from the learner's own distribution."""
        return not (self.holdout or self.in_shadow or self.is_backup)


class Origin(Struct):
    """Who asked for a decision."""

    token: int
    public: bool = False
    """It was made with a `client` key."""
    request_id: str | None = None
    subject: str | None = None
    first: bool = False
    """The subject had no decision before, and could have been in either group."""
    payload: Any = None
    """Only a payload that the request brought; the others are in the experiment's settings."""
    slot: str | None = None
    """The caller's name for its position."""
    prefetched: bool = False
    """It was deferred for a page that may read it at any time. Read late, it gets a new window."""
    local_id: str | None = None
    """The id that an SDK gave a decision of its own. It is kept as a request's id is."""
    private: bool = False
    """Its id says that its experiment is private, so that no SDK sends it a true outcome."""


class Decision(Struct):
    log: Log
    serial: int
    """Its key. It is `made_at`, or the next free number where a clock has gone back."""
    made_at: Instant
    chosen: Chosen
    origin: Origin
    status: Status

    expires_at: Instant
    default: float | None
    sums: bool
    metrics: Mapping[str, MetricTerms]

    received: Received = NOTHING
    settled_at: Instant | None = None
    settled_order: int = 0
    """Its place among the entries that readers get, from 1, once it has settled."""

    @property
    def id(self) -> DecisionId | str:
        origin = self.origin
        return origin.local_id or DecisionId(self.log, self.serial, origin.token, origin.private)

    @property
    def group_serials(self) -> range:
        first = self.serial - self.chosen.position
        return range(first, first + self.chosen.group.size)

    @property
    def choice(self) -> Choice:
        return self.chosen.choice

    @property
    def outcome(self) -> float:
        """What it counted as in the objective when it settled."""
        value = self.received.settled_with.get(OBJECTIVE)
        return self.default or 0.0 if value is None else value

    @property
    def defaulted(self) -> bool:
        return OBJECTIVE not in self.received.settled_with

    @property
    def scale(self) -> float | None:
        return self.received.scale

    @property
    def has_slot(self) -> bool:
        return bool(self.origin.slot)

    def results(self) -> dict[str, float]:
        """The outcomes that count in the results by now."""
        if self.status in (Status.DEFERRED, Status.ABANDONED):
            return {}
        found, reported = {}, self.received.outcomes
        if self.status is Status.SETTLED:
            found[OBJECTIVE] = reported.get(OBJECTIVE, self.default or 0.0)
        for name, terms in self.metrics.items():
            # As with the objective, a report must not count sooner than its absence would.
            if self.sums or terms.default is not None:
                if not self.unfinished:
                    found[name] = reported.get(name, terms.default or 0.0)
            elif name in reported:
                found[name] = reported[name]
        return found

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

    def is_sticky(self, now: Instant, seconds: float | None) -> bool:
        """Its subject is still within the experiment's `sticky_seconds`."""
        if seconds is None or self.origin.subject is None or self.status is Status.ABANDONED:
            return False
        was_shown = self.status is not Status.DEFERRED or now < self.expires_at
        return was_shown and now < self.made_at + seconds * SECOND


class OutcomeChange(NamedTuple):
    """Results of a decision that began to count, or changed, other than by its settling."""

    decision: Decision
    settled_order: int
    before: Outcomes
    """Of the names in `after`, those that counted already."""
    after: Outcomes

    @property
    def made_at(self) -> Instant:
        return self.decision.made_at


Entry = Decision | OutcomeChange
"""What the readers of the log get, in the order of `settled_order`."""

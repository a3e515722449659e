"""One decision of the log, and the entries that it gives rise to."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from msgspec import Struct

from longarm.common.instants import SECOND, Instant
from longarm.experiments.candidates import Candidates
from longarm.experiments.terms import MetricTerms
from longarm.private_context.arm_table import ArmTable

Outcomes = Mapping[str, float]
"""Numbers by name."""

OBJECTIVE = ""
"""The name of the outcome that the learner works on. No user can give another one this name."""

Status = Literal["deferred", "pending", "settled", "expired", "abandoned"]
UNFINISHED = frozenset({"pending", "deferred"})
UNSHOWN = frozenset({"deferred", "abandoned"})

NO_SWAPS = 0.0, 0.0


class Received(Struct, array_like=True, frozen=True, omit_defaults=True, gc=False):
    """All the feedback that a decision has had."""

    outcomes: dict[str, float] = {}
    """Of each name, the first value or the sum so far."""
    scale: float | None = None
    by_id: dict[str, dict[str, float]] = {}
    """The feedback that came with a `feedback_id`."""
    at_settling: dict[str, float] | None = None
    """The outcomes as they were when it settled, where more feedback has come since."""
    with_stand_ins: "Received | None" = None
    """What it would have had, had its stand-ins' feedback come to it too. The learner and the
    comparisons go by this, and the totals do not."""
    rates: dict[str, float] = {}
    """The `sample_rate` of each outcome that had one below 1."""
    delivery: int = 0
    """Where a report settled it, the experiment's `delivery` at that time."""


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


class RandomisedReport(Struct, array_like=True, frozen=True, gc=False):
    table: ArmTable
    subset: bytes
    """A bit for each symbol, the first in the highest place of the first byte."""


class LoggedChoice(Struct, array_like=True, omit_defaults=True, gc=False):
    """How a decision was made. Only an erasure changes it.

    It is stored as it is, by position, so a new field goes at the end and has a default.
    """

    token: int
    """The secret part of the decision's id."""
    default: float | None
    sums: bool
    holdout: bool
    first: bool
    """It is its subject's first decision that counts for the lift."""
    public: bool
    """It was made with a `client` key."""
    compared: bool
    """It counts for the lift: the holdout could have been served, and so could the learner."""
    policy_version: int | None
    """How many outcomes the learner had learned, where that is known."""
    request_id: str | None
    payload: str | None
    """Only one that the request brought. It is JSON, whose integers may be of any size."""
    context: Mapping[str, Any] | None
    arm_set: bytes
    selection: Sequence[int] | None
    probabilities: Sequence[float]
    index: int
    pending: int
    """How many earlier decisions were waiting for their outcome."""
    metrics: Mapping[str, MetricTerms] = {}
    draw: int | None = None
    """The number that its random values came from, where that is known."""
    agreement: float | None = None
    """In shadow, the chance that the learner would have chosen the same."""
    group: Group | None = None
    """None where it is alone."""
    swaps: tuple[float, float] = NO_SWAPS
    """In a ranking, the chances that it would have changed places with the arm above it, and with
    the one below, given that those two were drawn. Each is 0 where it was not worked out."""
    slot: str | None = None
    """The caller's name for its position."""
    prefetched: bool = False
    """It was deferred for a page that may read it at any time. Read late, it gets a new window."""
    local_id: str | None = None
    """The id that an SDK gave a decision of its own. It is kept as a request's id is."""
    private: bool = False
    """Its id says that it takes no true outcome, so that no SDK sends one."""
    paused: bool = False
    """The experiment was paused on its arm."""
    lag: int = 0
    """How long after its window it still waits for reports of what happened within it."""
    upload_delay: int = 0
    """How long before `made_at` the SDK had made it."""
    stands_for: int | None = None
    """Of a stand-in, the serial of the subject's own decision, which could not be served."""
    repeats_offer: bool = False
    """Of a stand-in: it had no candidate that the own decision lacked. So it does not teach, as
    that decision is taught its outcomes."""
    switched: bool = False
    """It is the first stand-in that showed its subject another arm than their own."""
    erased: bool = False
    counts: tuple[int, int] | None = None
    """Under a limit, how many decisions its arm had had by then, and how many backups had been
    used. They tell the limit's account of those that are never reported."""
    randomised: RandomisedReport | None = None
    """Where the context is private, all that the device sent. Nobody knows its arm."""

    @property
    def is_override(self) -> bool:
        """Everyone got its arm, because of a pause or of shadow."""
        return self.paused or self.agreement is not None


class Decision(Struct, gc=False):
    serial: int
    """Its key. It is never below `made_at`, and goes up even where a clock goes back."""
    made_at: Instant
    expires_at: Instant
    """When it stops waiting for reports: the end of its window, and then its lag."""
    status: Status
    subject: str | None
    position: int
    """Its place in its group, from 0."""
    choice: LoggedChoice
    candidates: Candidates
    arm: str

    received: Received = NOTHING
    settled_at: Instant | None = None
    settled_order: int = 0
    """Its place among the entries that readers get, from 1, once it has settled."""
    served: int | None = None
    """Where it was served again after a newer decision of its subject: a serial of that time."""
    voided: bool = False
    """It has been taken out of the experiment's counts."""

    @property
    def probability(self) -> float:
        return self.choice.probabilities[self.choice.index]

    def distribution(self) -> dict[str, float]:
        names = (arm.name for arm in self.candidates.arms)
        return dict(zip(names, self.choice.probabilities, strict=True))

    @property
    def group(self) -> Group:
        return self.choice.group or ALONE

    @property
    def group_serials(self) -> range:
        first = self.serial - self.position
        return range(first, first + self.group.size)

    @property
    def is_backup(self) -> bool:
        return self.position >= self.group.ranked

    @property
    def is_ranked(self) -> bool:
        return self.position < self.group.ranked > 1

    @property
    def waits_for_window(self) -> bool:
        return self.choice.sums or self.choice.default is not None

    def results(self, received: Received) -> dict[str, float]:
        """The outcomes that count by now, going by this feedback."""
        if self.status in UNSHOWN:
            return {}
        found, reported, choice = {}, received.outcomes, self.choice
        if self.status == "settled" and (self.waits_for_window or OBJECTIVE in reported):
            found[OBJECTIVE] = reported.get(OBJECTIVE, choice.default or 0.0)
        for name, terms in choice.metrics.items():
            # As with the objective, a report must not count sooner than its absence would.
            if choice.sums or terms.default is not None:
                if self.status not in UNFINISHED:
                    found[name] = reported.get(name, terms.default or 0.0)
            elif name in reported:
                found[name] = reported[name]
        return found

    @property
    def window_ends_at(self) -> Instant:
        return self.expires_at - self.choice.lag

    @property
    def shown_at(self) -> Instant:
        return self.made_at - self.choice.upload_delay

    def is_open(self, now: Instant) -> bool:
        """Its window has not ended, here or in a process whose clock is ahead."""
        if now >= self.expires_at - self.choice.lag:
            return False
        return self.status in UNFINISHED or (self.status == "settled" and not self.waits_for_window)

    def is_sticky(self, now: Instant, seconds: float | None) -> bool:
        """Its subject is still within the experiment's `sticky_seconds`."""
        if seconds is None or self.subject is None or self.status == "abandoned":
            return False
        was_shown = self.status != "deferred" or now < self.window_ends_at
        return was_shown and now < self.made_at + seconds * SECOND


class OutcomeDelta(Struct, array_like=True, frozen=True, omit_defaults=True):
    before: Outcomes
    """Of the names in `after`, those that counted already."""
    after: Outcomes
    with_stand_ins: "OutcomeDelta | None" = None
    delivery: int = 0
    at: Instant = 0
    so_far: tuple[float, float] | None = None
    """The objective before and after a report within a window that it waits for. Such an entry
    changes nothing that counts, and only the learner reads it."""


class OutcomeChange(Struct):
    """Results of a decision that began to count, or changed, other than by its settling."""

    decision: Decision
    settled_order: int
    change: OutcomeDelta


LogEntry = Decision | OutcomeChange
"""What the readers of the log get, in the order of `settled_order`."""


class SeenRequest(Struct, gc=False):
    request_id: str
    public: bool
    serial: int
    """That of the decision it was answered with."""
    digest: bytes
    """Of its body. An empty one matches any body."""


class HeldFeedback(Struct):
    """A report that came before the decision which an SDK has made for it."""

    awaited: bytes
    """A digest of the decision's id, or of its subject."""
    digest: bytes
    """Equal for a report that is sent again."""
    reported_at: Instant
    kept_until: Instant
    public: bool
    by_subject: bool
    report: str
    """As JSON, without what names its decision."""

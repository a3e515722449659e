"""A decision of the log, and the log entries that follow from it.

Classes with `array_like=True` are stored by position, so a new field goes at the end and has a
default.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from msgspec import Struct

from longarm.common.instants import SECOND, Instant
from longarm.experiments.candidates import Candidates
from longarm.experiments.terms import MetricTerms
from longarm.private_context.arm_table import ArmTable

Outcomes = Mapping[str, float]
"""Outcomes by name: the objective, and any metrics."""

OBJECTIVE = ""
"""The name of the outcome that the learner optimises. No metric can have an empty name."""

Status = Literal["deferred", "pending", "settled", "expired", "abandoned"]
UNFINISHED = frozenset({"pending", "deferred"})
UNSHOWN = frozenset({"deferred", "abandoned"})

NO_SWAPS = 0.0, 0.0


class Received(Struct, array_like=True, frozen=True, omit_defaults=True, gc=False):
    """All the feedback that a decision has received."""

    outcomes: dict[str, float] = {}
    """For each outcome's name, the first value or the sum so far."""
    scale: float | None = None
    by_id: dict[str, dict[str, float]] = {}
    """The outcomes that came with each `feedback_id`."""
    at_settling: dict[str, float] | None = None
    """The outcomes as they were when the decision settled, if more feedback has come since."""
    with_stand_ins: "Received | None" = None
    """This feedback together with that of the decision's stand-ins (see `subjects.py`). The learner
    and the comparisons of arms use it, and the totals do not.
    """
    rates: dict[str, float] = {}
    """The `sample_rate` of each outcome whose rate was below 1."""
    delivery: int = 0
    """If feedback settled the decision, the value of `State.delivery` at that time."""


NOTHING = Received()


class Group(Struct, array_like=True, frozen=True):
    """The decisions that answer one request: a ranking, and then its backups.

    Their serials are consecutive.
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
    """How a decision was made. Nothing changes it afterwards, except an erasure."""

    token: int
    """The secret part of the decision's id."""
    default: float | None
    """The outcome that it gets if no feedback comes, if there is one."""
    sums: bool
    """Whether its feedback is added up until the window ends."""
    holdout: bool
    first: bool
    """Whether this is the subject's first decision that counts towards the lift."""
    public: bool
    """Whether the request came with a `client` key."""
    compared: bool
    """Whether it counts towards the lift: both the holdout's arm and the learner's were
    possible.
    """
    policy_version: int | None
    """How many outcomes the learner had learned by then, if that is known."""
    request_id: str | None
    payload: str | None
    """The arm's payload, if it came with the request. It is JSON, whose integers have no limit."""
    context: Mapping[str, Any] | None
    arm_set: bytes
    """The digest of the stored set that its candidates come from."""
    selection: Sequence[int] | None
    """The candidates' indexes in that set, or None if they are the whole set."""
    probabilities: Sequence[float]
    index: int
    """The chosen arm's index among the candidates, and so in `probabilities`."""
    pending: int
    """How many earlier decisions were waiting for their outcome."""
    metrics: Mapping[str, MetricTerms] = {}
    draw: int | None = None
    """The sequence number that its random values were derived from, if that is known."""
    agreement: float | None = None
    """In shadow mode, the probability that the learner would have chosen the same arm."""
    group: Group | None = None
    """None for a single decision, without a ranking or backups."""
    swaps: tuple[float, float] = NO_SWAPS
    """In a ranking, the probabilities that this arm would have changed places with the arm above it
    and with the arm below it, given that the same two arms were drawn. Each is 0 if it was not
    computed.
    """
    slot: str | None = None
    """The caller's name for this position of a ranking."""
    prefetched: bool = False
    """Whether it was deferred for a page that may use it at any time. If it is activated after its
    window, it gets a new window.
    """
    local_id: str | None = None
    """The id that an SDK gave to a decision that it made itself. It is indexed like a
    request id.
    """
    private: bool = False
    """Whether the experiment was private. The id then says so, so that no SDK sends a
    true outcome.
    """
    paused: bool = False
    """Whether the arm was given because the experiment was paused on it."""
    lag: int = 0
    """For how many microseconds after its window it accepts feedback on events within
    the window.
    """
    upload_delay: int = 0
    """How many microseconds before `made_at` an SDK made it."""
    stands_for: int | None = None
    """For a stand-in, the serial of the subject's own decision, which could not be served."""
    repeats_offer: bool = False
    """For a stand-in, whether it had no candidate that the subject's own decision lacked. If so,
    the learner skips it, since its outcomes are learned through the subject's own decision.
    """
    switched: bool = False
    """Whether this is the first stand-in that showed its subject a different arm from their own."""
    erased: bool = False
    """Whether its subject, context and ids have been erased."""
    counts: tuple[int, int] | None = None
    """If a metric has a limit: how many decisions this arm had had by then, and how many backups
    had been used. From these, the limit's accounting learns of decisions that never get feedback.
    """
    randomised: RandomisedReport | None = None
    """If the context is private, all that the device sent. The server does not know the arm."""

    @property
    def is_override(self) -> bool:
        """Whether everyone got this arm, because of a pause or shadow mode."""
        return self.paused or self.agreement is not None


class Decision(Struct, gc=False):
    """One arm that was given to one request, with all that has happened to it since."""

    serial: int
    """The decision's key. It is never below `made_at`, and rises even if the clock goes back."""
    made_at: Instant
    expires_at: Instant
    """When it stops accepting feedback: the end of its window, plus `choice.lag`."""
    status: Status
    subject: str | None
    position: int
    """Its place in its ranking and backups, from 0."""
    choice: LoggedChoice
    candidates: Candidates
    arm: str

    received: Received = NOTHING
    settled_at: Instant | None = None
    settled_order: int = 0
    """Its place among the log's entries, from 1, once it has settled."""
    served: int | None = None
    """If it was served again after a newer decision of its subject, a serial of that time."""
    voided: bool = False
    """Whether a void has taken it out of the experiment's counts."""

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
        """The outcomes that count by now, with defaults filled in, given this feedback."""
        if self.status in UNSHOWN:
            return {}
        found, reported, choice = {}, received.outcomes, self.choice
        if self.status == "settled" and (self.waits_for_window or OBJECTIVE in reported):
            found[OBJECTIVE] = reported.get(OBJECTIVE, choice.default or 0.0)
        for name, terms in choice.metrics.items():
            # As with the objective, a value must not count sooner than a default would.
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
        """Whether its window is still open, here and for any process whose clock is ahead."""
        if now >= self.expires_at - self.choice.lag:
            return False
        return self.status in UNFINISHED or (self.status == "settled" and not self.waits_for_window)

    def is_sticky(self, now: Instant, seconds: float | None) -> bool:
        """Whether its subject is still within the experiment's `sticky_seconds`."""
        if seconds is None or self.subject is None or self.status == "abandoned":
            return False
        was_shown = self.status != "deferred" or now < self.window_ends_at
        return was_shown and now < self.made_at + seconds * SECOND


class OutcomeDelta(Struct, array_like=True, frozen=True, omit_defaults=True):
    """The values of a decision's outcomes before and after some feedback."""

    before: Outcomes
    """The earlier values of the outcomes in `after`, for those that counted already."""
    after: Outcomes
    with_stand_ins: "OutcomeDelta | None" = None
    delivery: int = 0
    at: Instant = 0
    so_far: tuple[float, float] | None = None
    """The objective before and after feedback that came while the decision was waiting for its
    window to end. Such an entry changes no result, and only the learner reads it.
    """


class OutcomeChange(Struct):
    """A log entry for outcomes that began to count or changed, other than by a decision
    settling.
    """

    decision: Decision
    settled_order: int
    change: OutcomeDelta


LogEntry = Decision | OutcomeChange
"""What the readers of the log receive, in the order of `settled_order`."""


class SeenRequest(Struct, gc=False):
    """A `request_id` that has been answered, kept so that a retry gets the same decision."""

    request_id: str
    public: bool
    serial: int
    """The serial of the decision that the request was answered with."""
    digest: bytes
    """A digest of the request's body. An empty digest matches any body."""


class HeldFeedback(Struct):
    """Feedback that arrived before the SDK that made its decision had uploaded that decision."""

    awaited: bytes
    """A digest of the decision's id, or of its subject."""
    digest: bytes
    """Tells items apart. It is the same when feedback with a `feedback_id` is sent again."""
    reported_at: Instant
    kept_until: Instant
    public: bool
    by_subject: bool
    report: str
    """The feedback as JSON, without the fields that name its decision."""

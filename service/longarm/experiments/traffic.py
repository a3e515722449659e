"""Running counts of the decisions made. Rebuilding the learner leaves them as they are."""

from collections.abc import Collection, Iterable

from msgspec import Struct, field

from longarm.common.instants import Instant
from longarm.common.values import MAX_ARMS
from longarm.learners.memory import MAX_REMEMBERED_ARMS
from longarm.statistics.frequent import Frequent
from longarm.statistics.timeline import Timeline

_BLOCK = 500


class ArmFeedback(Struct, array_like=True):
    """How one arm's decisions are being answered."""

    decisions: int = 0
    missing: int = 0
    """Those that are pending or have expired."""
    feedback: int = 0
    unanswered: int = 0
    """Decisions since the last feedback on any of them."""
    longest_unanswered: float = 0.0
    """The longest such run that has ended lately, as where feedback comes in batches."""


class Agreement(Struct, array_like=True):
    """Of decisions in shadow: the learner's mean chance of choosing the baseline itself."""

    count: int = 0
    overall: float = 0.0
    recent: float = 0.0

    def add(self, chance: float) -> None:
        self.count += 1
        self.overall += (chance - self.overall) / self.count
        self.recent += (chance - self.recent) / min(self.count, _BLOCK)


class LocalUse(Struct, array_like=True):
    """What goes with decisions that are made inside an SDK."""

    public_lots: bool | None = None
    """Subjects get their group from the public salt. It is not so where a holdout dates from
    0.1.0, which used the seed, and None until the settings of such an experiment first change."""
    signing_key: bytes = b""
    published_at: Instant = 0
    """When its policy was last asked for, to within an hour."""


class Traffic(Struct, array_like=True):
    decisions: int = 0
    pending: int = 0
    expired: int = 0
    deferred: int = 0
    settled: int = 0
    by_arm: dict[str, int] = {}
    """Arms past the cap count in the totals only."""
    recent_blocks: list[dict[str, int]] = field(default_factory=lambda: [{}, {}])
    """The learner's choices in the last full block of decisions, and in the one being filled."""
    timeline: Timeline = field(default_factory=Timeline)

    last_made_at: Instant = 0
    feedback: int = 0
    last_feedback_at: Instant | None = None
    decisions_at_last_feedback: int = 0
    vector_length: int | None = None
    draws: int = 0
    """How many choices were made here. Each takes its random values from its number."""
    last_serial: int = 0
    heaviest: int = 0
    """About the most bytes that a row of the log has had, with its arms' features."""
    feedback_by_arm: dict[str, ArmFeedback] = {}
    subjects: Frequent = field(default_factory=Frequent)
    """Salted hashes of those that make the most requests."""
    outcome_changes: int = 0
    has_aliases: bool = False
    """Until it has, no subject's alias is looked up."""
    has_rankings: bool = False
    agreement: Agreement = field(default_factory=Agreement)
    removed: dict[str, None] = {}
    """The arms that were removed last, the earliest first."""
    local: LocalUse = field(default_factory=LocalUse)
    withdrawn: int = 0
    rewrites: int = 0
    """How often the log or its readers have changed, other than by a new entry."""

    @property
    def position(self) -> int:
        """How many entries the readers of the log have had: settled decisions, and changes."""
        return self.settled + self.outcome_changes

    def rows_at_once(self, most: int, room: int = 2_000_000) -> int:
        """How many rows of the log are sure to fit into so many bytes, and at least one."""
        return max(1, min(most, room // (self.heaviest + 1)))

    def count_decision(self, arm: str) -> None:
        self.decisions += 1
        self.pending += 1
        if arm in self.by_arm or len(self.by_arm) < MAX_REMEMBERED_ARMS:
            self.by_arm[arm] = self.by_arm.get(arm, 0) + 1
            self.timeline.add(arm, 1)
            own = self.feedback_by_arm.get(arm) or self.feedback_by_arm.setdefault(
                arm, ArmFeedback()
            )
            own.decisions += 1
            own.missing += 1
            own.unanswered += 1
        else:
            self.timeline.add("", 1)

    def count_recent(self, arm: str, is_learners: bool) -> None:
        if self.decisions % _BLOCK == 0:
            self.recent_blocks = [self.recent_blocks[1], {}]
        if is_learners:
            block = self.recent_blocks[1]
            block[arm] = block.get(arm, 0) + 1

    def uncount_decision(self, arm: str) -> None:
        """A closed bucket of the timeline keeps it, and so do the recent shares."""
        self.decisions -= 1
        self.pending -= 1
        self.withdrawn += 1
        if self.by_arm.get(arm):
            self.by_arm[arm] -= 1
        if self.timeline.open.get(arm):
            self.timeline.add(arm, -1)
        if (own := self.feedback_by_arm.get(arm)) and own.missing:
            own.decisions -= 1
            own.missing -= 1
            own.unanswered = max(own.unanswered - 1, 0)

    def count_settled(self, arm: str) -> None:
        self.pending -= 1
        self.settled += 1
        if (own := self.feedback_by_arm.get(arm)) and own.missing:
            own.missing -= 1

    def count_feedback(self, arm: str, now: Instant) -> None:
        if own := self.feedback_by_arm.get(arm):
            own.feedback += 1
            if own.unanswered:
                own.longest_unanswered = max(own.unanswered, 0.9 * own.longest_unanswered)
                own.unanswered = 0
        self.feedback += 1
        self.last_feedback_at = now
        self.decisions_at_last_feedback = self.decisions

    def change_arms(self, before: Iterable[str], after: Collection[str]) -> None:
        """Arms that were removed long ago make room, so that new ones are always counted."""
        removed = [name for name in (*self.removed, *before) if name not in after]
        for name in removed[: MAX_ARMS - MAX_REMEMBERED_ARMS]:
            self.by_arm.pop(name, None)
            self.feedback_by_arm.pop(name, None)
        self.removed = dict.fromkeys(removed[MAX_ARMS - MAX_REMEMBERED_ARMS :])

    def recent_shares(self) -> dict[str, float]:
        """Each arm's share of the last 500 to 1,000 decisions, the holdout and pauses apart."""
        full, filling = self.recent_blocks
        total = sum(full.values()) + sum(filling.values())
        return {arm: (full.get(arm, 0) + filling.get(arm, 0)) / total for arm in full | filling}

"""Running counts of the decisions made. Rebuilding the learner leaves them as they are."""

from msgspec import Struct, field

from longarm.common.instants import Instant
from longarm.learners.memory import MAX_REMEMBERED_ARMS
from longarm.statistics.timeline import Timeline

_BLOCK = 500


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

    def count_decision(self, arm: str, holdout: bool) -> None:
        self.decisions += 1
        self.pending += 1
        if arm in self.by_arm or len(self.by_arm) < MAX_REMEMBERED_ARMS:
            self.by_arm[arm] = self.by_arm.get(arm, 0) + 1
            self.timeline.add(arm, 1)
        else:
            self.timeline.add("", 1)
        if self.decisions % _BLOCK == 0:
            self.recent_blocks = [self.recent_blocks[1], {}]
        if not holdout:
            block = self.recent_blocks[1]
            block[arm] = block.get(arm, 0) + 1

    def count_feedback(self, now: Instant) -> None:
        self.feedback += 1
        self.last_feedback_at = now
        self.decisions_at_last_feedback = self.decisions

    def recent_shares(self) -> dict[str, float]:
        """Each arm's share of the last 500 to 1,000 decisions, the holdout's apart."""
        full, filling = self.recent_blocks
        total = sum(full.values()) + sum(filling.values())
        return {arm: (full.get(arm, 0) + filling.get(arm, 0)) / total for arm in full | filling}

"""Counts of an experiment's decisions, less those that were withdrawn or voided."""

from msgspec import Struct, field

from longarm.learners.memory import MAX_REMEMBERED_ARMS
from longarm.statistics.frequent import Frequent
from longarm.statistics.timeline import Timeline

RECENT_BLOCK = 500


class Agreement(Struct, array_like=True):
    """For decisions in shadow mode, the sum of the learner's probabilities for the baseline."""

    count: int = 0
    total: float = 0.0

    def add(self, probability: float, times: int) -> None:
        self.count = max(self.count + times, 0)
        self.total = min(max(self.total + times * probability, 0.0), self.count)


class Recent(Struct, array_like=True):
    """The counts of one block of the latest decisions."""

    since: int = 0
    """The serial of the block's first decision."""
    decisions: int = 0
    """Decisions during a pause are not counted."""
    by_arm: dict[str, int] = {}
    """Only decisions that the learner chose are counted."""
    shadow: Agreement = field(default_factory=Agreement)


class SoFar(Struct, array_like=True):
    decisions: int = 0
    total: float = 0.0


class Traffic(Struct, array_like=True):
    decisions: int = 0
    pending: int = 0
    expired: int = 0
    deferred: int = 0
    """Deferred decisions are not among `decisions` until they are activated."""
    voided: int = 0
    """Voided decisions are no longer among `decisions`."""
    switched: int = 0
    """Subjects who were shown a different arm from their own."""
    unanswered: int = 0
    """Decisions since the last feedback."""
    by_arm: dict[str, int] = {}
    """Arms beyond `MAX_REMEMBERED_ARMS` count only in the totals."""
    missing: dict[str, int] = {}
    """By arm, the decisions that are pending or have expired."""
    recent: list[Recent] = field(default_factory=lambda: [Recent(), Recent()])
    """The last full block, and the one being filled."""
    shadow: Agreement = field(default_factory=Agreement)
    timeline: Timeline = field(default_factory=Timeline)
    """The decisions by arm and by the time when they were made."""
    subjects: Frequent = field(default_factory=Frequent)
    """Salted hashes of the subjects who make the most requests."""
    voided_by_arm: dict[str, int] = {}
    so_far: dict[str, SoFar] = {}
    """By arm, the outcomes received so far for decisions that are still pending."""

    @property
    def settled(self) -> int:
        return self.decisions - self.pending - self.expired

    def count_arm(self, arm: str, count: int) -> bool:
        """Count decisions for an arm. Returns False if there is no room to count this arm."""
        if arm not in self.by_arm and len(self.by_arm) >= MAX_REMEMBERED_ARMS:
            return False
        self.by_arm[arm] = self.by_arm.get(arm, 0) + count
        self.missing[arm] = self.missing.get(arm, 0) + count
        return True

    def count_so_far(self, arm: str, total: float, times: int) -> None:
        """An arm's entry is deleted with its last such decision, which also clears any rounding
        error.
        """
        own = self.so_far.setdefault(arm if arm in self.by_arm else "", SoFar())
        own.decisions, own.total = own.decisions + times, own.total + times * total
        if own.decisions <= 0:
            del self.so_far[arm if arm in self.by_arm else ""]

    def filling_block(self, serial: int) -> Recent:
        """The block for the decision with this serial. A new block starts when the last is full."""
        if self.recent[1].decisions >= RECENT_BLOCK:
            self.recent = [self.recent[1], Recent(serial)]
        return self.recent[1]

    def recent_shares(self) -> dict[str, float]:
        """Each arm's share of the last 500 to 1,000 decisions, without the holdout and pauses."""
        full, filling = (block.by_arm for block in self.recent)
        counts = {arm: full.get(arm, 0) + filling.get(arm, 0) for arm in full | filling}
        total = sum(counts.values())
        return {arm: count / total for arm, count in counts.items() if count}

    def recent_agreement(self) -> float | None:
        count = sum(block.shadow.count for block in self.recent)
        return sum(block.shadow.total for block in self.recent) / count if count else None

"""What the writer must know of an experiment to go on with its log. A void changes none of it."""

from msgspec import Struct, field

from longarm.common.instants import Instant
from longarm.verdict.allocation import Allocation


class LocalUse(Struct, array_like=True):
    """What goes with decisions that are made inside an SDK."""

    signing_key: bytes = b""
    published_at: Instant = 0
    """When its policy was last asked for, to within an hour."""


class State(Struct, array_like=True):
    last_serial: int = 0
    draws: int = 0
    """How many choices were made. Each takes its random values from its number."""
    settled: int = 0
    outcome_changes: int = 0
    rewrites: int = 0
    """How often the log or its readers have changed, other than by a new entry."""

    shown: int = 0
    """Decisions that were ever counted. Prometheus needs counters that never go down."""
    feedback: int = 0
    last_made_at: Instant = 0
    last_feedback_at: Instant | None = None

    vector_length: int | None = None
    removed: dict[str, None] = {}
    """The arms that were removed last, the earliest first."""
    has_rankings: bool = False
    has_aliases: bool = False
    """Until it has, no subject's alias is looked up."""
    has_erasures: bool = False
    """Likewise for the ids of erased requests."""
    holdout_by_seed: bool = False
    """Its holdout dates from 0.1.0, whose groups follow from the secret seed, not from the salt."""
    local: LocalUse = field(default_factory=LocalUse)
    allocation: Allocation | None = None
    """How traffic is spread for the sake of the verdict, as that was last worked out."""
    backups: int = 0
    """How many have been used."""
    requests_with_arms: int = 0
    """How many of the latest requests in a row brought their own arms."""
    requests_with_baseline: int = 0
    """How many of the latest requests in a row had a baseline."""

    @property
    def position(self) -> int:
        """How many entries the readers of the log have had: settled decisions, and changes."""
        return self.settled + self.outcome_changes

    @property
    def delivery(self) -> int:
        """It goes up whenever the learner has had to be up to date, and reports do not move it
        otherwise. So the log shows which of them came together."""
        return self.draws + self.rewrites

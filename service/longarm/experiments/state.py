"""The counters and flags that the writer needs to continue a log. A void changes none of them."""

from msgspec import Struct, field

from longarm.common.instants import Instant
from longarm.verdict.allocation import Allocation


class LocalUse(Struct, array_like=True):
    """The state for decisions that SDKs make themselves."""

    signing_key: bytes = b""
    published_at: Instant = 0
    """When the experiment's policy was last requested, to within an hour."""


class State(Struct, array_like=True):
    last_serial: int = 0
    draws: int = 0
    """How many requests have had a new decision. Each derives its random values from its number."""
    settled: int = 0
    outcome_changes: int = 0
    rewrites: int = 0
    """How often the log or its readers have changed in any way other than by a new entry."""

    shown: int = 0
    """All the decisions that were ever shown. Prometheus needs counters that never go down."""
    feedback: int = 0
    last_made_at: Instant = 0
    last_feedback_at: Instant | None = None

    vector_length: int | None = None
    removed: dict[str, None] = {}
    """The most recently removed arms, the oldest first."""
    has_rankings: bool = False
    has_aliases: bool = False
    """Until this is true, no subject's alias needs to be looked up."""
    has_erasures: bool = False
    """Until this is true, no request id needs to be looked up in its erased form."""
    holdout_by_seed: bool = False
    """Whether subjects are put in the holdout by the secret seed, and not by the public salt.
    Version 0.1.0 did so, and its experiments go on doing so, since no subject may change group.
    """
    local: LocalUse = field(default_factory=LocalUse)
    allocation: Allocation | None = None
    """The split of traffic that serves the verdict, as it was last computed."""
    backups: int = 0
    """How many backups have been used."""
    requests_with_arms: int = 0
    """How many of the latest requests in a row brought their own arms."""
    requests_with_baseline: int = 0
    """How many of the latest requests in a row had a baseline."""

    @property
    def position(self) -> int:
        """How many entries the log has had: settled decisions, and changes to outcomes."""
        return self.settled + self.outcome_changes

    @property
    def delivery(self) -> int:
        """A number that goes up whenever the learner has had to be up to date, as for a decision.

        Feedback does not change it, so outcomes that are logged with the same number arrived
        together.
        """
        return self.draws + self.rewrites

"""An experiment: its settings, what it learns from, and the counts of its decisions."""

from dataclasses import dataclass, field
from hashlib import blake2b
from typing import NamedTuple

from msgspec import Struct

from longarm.common.instants import Instant
from longarm.common.logs import Log
from longarm.common.values import MAX_ARMS
from longarm.experiments.arms import vector_length
from longarm.experiments.candidates import Catalog
from longarm.experiments.settings import ExperimentSettings
from longarm.experiments.state import State
from longarm.experiments.traffic import Traffic
from longarm.learners.memory import MAX_REMEMBERED_ARMS
from longarm.statistics.timeline import ClosedBuckets


class Span(NamedTuple):
    """From `start` up to, but not including, `end`."""

    start: Instant
    end: Instant


class LearningSources(Struct, array_like=True, frozen=True):
    """What an experiment learns from: these imports in order, then its log less the voids."""

    imports: tuple[int, ...] = ()
    voids: tuple[Span, ...] = ()
    forgotten: int = 0
    """How many settled decisions retention had deleted by the time of the latest rebuild."""
    voided: frozenset[int] = frozenset()
    """The serials of the decisions that were voided one by one."""

    def is_void(self, made_at: Instant, serial: int) -> bool:
        return serial in self.voided or any(start <= made_at < end for start, end in self.voids)


@dataclass(slots=True)
class Experiment:
    """An experiment as the writer holds it in memory, without the rows of its log."""

    log: Log
    name: str
    created_at: Instant
    seed: bytes
    """The secret that its random values are derived from."""
    settings: ExperimentSettings
    catalog: Catalog
    sources: LearningSources = field(default_factory=LearningSources)
    state: State = field(default_factory=State)
    traffic: Traffic = field(default_factory=Traffic)
    buckets: ClosedBuckets = field(default_factory=dict)
    """The closed buckets of `traffic.timeline`. They change seldom, so they are stored apart."""
    buckets_changed: bool = False
    next_due: Instant | None = None
    """No unfinished decision's window ends before this."""

    def configure(self, settings: ExperimentSettings) -> None:
        self._remove_arms(kept={arm.name for arm in settings.arms})
        self.state.vector_length = vector_length(settings.arms, self.state.vector_length)
        self.state.allocation = None
        self.settings, self.catalog = settings, Catalog(settings)

    def note_due(self, expires_at: Instant) -> None:
        if self.next_due is None or expires_at < self.next_due:
            self.next_due = expires_at

    def etag(self) -> str:
        """A hash of the settings. It leaves out the seed, which could otherwise be
        guessed from it.
        """
        text = f"{self.created_at}{self.settings.model_dump_json(exclude={'seed'})}"
        return blake2b(text.encode(), digest_size=12).hexdigest()

    def salt(self) -> str | None:
        """The public salt by which subjects are put in the holdout. None with `holdout_by_seed`."""
        if self.state.holdout_by_seed:
            return None
        return blake2b(b"salt", key=self.seed, digest_size=6).hexdigest()

    def _remove_arms(self, kept: set[str]) -> None:
        """Forget the counts of the arms that were removed longest ago, to make room for
        new arms.
        """
        known = *self.state.removed, *(arm.name for arm in self.settings.arms)
        removed, room = [name for name in known if name not in kept], MAX_REMEMBERED_ARMS - MAX_ARMS
        for name in removed[:-room]:
            self.traffic.by_arm.pop(name, None)
            self.traffic.missing.pop(name, None)
            self.traffic.voided_by_arm.pop(name, None)
        self.state.removed = dict.fromkeys(removed[-room:])

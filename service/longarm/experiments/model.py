"""An experiment: its settings, what it learns from, and the counts of its decisions."""

from dataclasses import dataclass, field
from hashlib import blake2b
from typing import NamedTuple

from msgspec import Struct

from longarm.common.instants import Instant
from longarm.common.logs import Log
from longarm.experiments.arms import vector_length
from longarm.experiments.candidates import Catalog
from longarm.experiments.settings import ExperimentSettings
from longarm.experiments.traffic import Traffic
from longarm.statistics.timeline import ClosedBuckets


class Span(NamedTuple):
    """From `start` up to, but not including, `end`."""

    start: Instant
    end: Instant


class Sources(Struct, array_like=True, frozen=True):
    """What is learned from: these imports in order, then the log without the voided spans."""

    imports: tuple[int, ...] = ()
    voids: tuple[Span, ...] = ()
    forgotten: int = 0
    """How many settled decisions had left the log by the latest rebuild."""

    def is_void(self, made_at: Instant) -> bool:
        return any(start <= made_at < end for start, end in self.voids)


@dataclass(slots=True)
class Experiment:
    log: Log
    name: str
    created_at: Instant
    seed: bytes
    settings: ExperimentSettings
    catalog: Catalog
    sources: Sources = field(default_factory=Sources)
    traffic: Traffic = field(default_factory=Traffic)
    buckets: ClosedBuckets = field(default_factory=dict)
    """Those of the traffic's timeline."""
    buckets_changed: bool = False
    next_due: Instant | None = None
    """No unfinished decision's window ends before this."""

    def configure(self, settings: ExperimentSettings) -> None:
        if self.traffic.local.public_lots is None:
            self.traffic.local.public_lots = self.settings.holdout is None
        before, after = ([arm.name for arm in one.arms] for one in (self.settings, settings))
        self.traffic.change_arms(before, set(after))
        self.traffic.vector_length = vector_length(settings.arms, self.traffic.vector_length)
        self.settings, self.catalog = settings, Catalog(settings)

    def etag(self) -> str:
        """Of its settings. It leaves the seed out, which could otherwise be guessed from it."""
        text = f"{self.created_at}{self.settings.model_dump_json(exclude={'seed'})}"
        return blake2b(text.encode(), digest_size=12).hexdigest()

    def salt(self) -> str | None:
        """The part of its randomness that may be published, if its holdout goes by that."""
        if self.settings.holdout and not self.traffic.local.public_lots:
            return None
        return blake2b(b"salt", key=self.seed, digest_size=6).hexdigest()

"""An experiment run by the service's own rules, with no database and on the caller's clock."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from longarm.common.instants import Instant
from longarm.common.logs import Log
from longarm.decisions import recording
from longarm.decisions.choosing import choose
from longarm.decisions.lifecycle import Event, transition
from longarm.decisions.model import Chosen, Decision, Entry, Origin
from longarm.decisions.questions import Question, Shape
from longarm.decisions.readers.base import Reader
from longarm.decisions.readers.entries import Entries
from longarm.decisions.readers.learning import Learning
from longarm.decisions.strategies import strategy
from longarm.experiments.arms import OfferedArm
from longarm.experiments.candidates import Catalog
from longarm.experiments.model import Experiment
from longarm.experiments.settings import ExperimentSettings
from longarm.learners.randomness import seed_from
from longarm.reports.report import Reporter
from longarm.reports.schemas import Report
from longarm.reports.snapshot import READERS, Snapshot

R = TypeVar("R", bound=Reader)


class InMemory:
    def __init__(self, settings: Mapping[str, Any], seed: int = 0) -> None:
        valid = ExperimentSettings.model_validate(settings)
        self.experiment = Experiment(Log(1, 1), "run", 0, seed_from(seed), valid, Catalog(valid))
        self.experiment.traffic.local.public_lots = True
        self._readers = {kind: kind(self.experiment) for kind in READERS}
        self._entries: list[Entry] = []
        self._seen: set[str | None] = set()

    def decide(
        self,
        now: Instant,
        context: Mapping[str, Any] | None = None,
        subject: str | None = None,
        arms: Sequence[OfferedArm] | None = None,
        deferred: bool = False,
    ) -> Decision:
        """Always a new decision, even for a subject who has an open one."""
        return self.rank(now, Shape(), context, subject, arms, deferred)[0]

    def rank(
        self,
        now: Instant,
        shape: Shape,
        context: Mapping[str, Any] | None = None,
        subject: str | None = None,
        arms: Sequence[OfferedArm] | None = None,
        deferred: bool = False,
    ) -> list[Decision]:
        experiment, traffic = self.experiment, self.experiment.traffic
        candidates, caps = experiment.catalog.candidates(arms), experiment.catalog.caps(arms)
        asked = Question(
            candidates,
            context,
            subject,
            traffic.pending,
            traffic.draws,
            caps,
            shape,
            experiment.salt(),
        )
        traffic.draws += 1
        group = self._choose(asked)
        first = group[0].compared and (subject is None or subject not in self._seen)
        if first:
            self._seen.add(subject)
        origins = (Origin(0, subject=subject, first=first and not one.position) for one in group)
        return [
            recording.record(experiment, chosen, origin, now, deferred)
            for chosen, origin in zip(group, origins, strict=True)
        ]

    def repeat(self, subject: str) -> None:
        """A request that is answered with the subject's open decision."""
        recording.count_subject(self.experiment, subject)

    def apply(self, decision: Decision, event: Event, now: Instant) -> bool:
        """False where the event had been applied before."""
        if (to := transition(decision, event, now)) is None:
            return False
        self._entries += recording.move(self.experiment, decision, to, now)
        return True

    def report(self, now: Instant, by: str | None = None) -> Report:
        return Reporter(self.snapshot(), now).report(by)

    def snapshot(self) -> Snapshot:
        return Snapshot(self.experiment, {kind: self._reader(kind) for kind in READERS})

    def _choose(self, question: Question) -> list[Chosen]:
        settings, learning = self.experiment.settings, self._reader(Learning)
        spread = strategy(self.experiment, learning, self._reader)
        return choose(learning.policy, spread, settings, [question])[0]

    def _reader(self, kind: type[R]) -> R:
        reader = self._readers[kind]
        assert isinstance(reader, kind)
        if reader.position < len(self._entries):
            reader.read(Entries(self._entries[reader.position :]))
        return reader

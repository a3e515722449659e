"""An experiment run by the service's own rules, with no database and on the caller's clock."""

from collections.abc import Mapping, Sequence
from typing import Any

from longarm.common.instants import Instant
from longarm.common.logs import Log
from longarm.decisions import recording
from longarm.decisions.choosing import Question, choose, control_place
from longarm.decisions.lifecycle import Event, transition
from longarm.decisions.model import Decision, Origin
from longarm.decisions.readers.learning import Learning
from longarm.experiments.arms import OfferedArm
from longarm.experiments.candidates import Catalog
from longarm.experiments.model import Experiment
from longarm.experiments.settings import ExperimentSettings
from longarm.learners.randomness import seed_from
from longarm.reports.snapshot import READERS, Snapshot


class InMemory:
    def __init__(self, settings: Mapping[str, Any], seed: int = 0) -> None:
        valid = ExperimentSettings.model_validate(settings)
        self.experiment = Experiment(Log(1, 1), "run", 0, seed_from(seed), valid, Catalog(valid))
        self._readers = {kind: kind(self.experiment) for kind in READERS}
        self._unread: list[Decision] = []
        self._seen: set[str | None] = set()

    def configure(self, settings: ExperimentSettings) -> None:
        self.experiment.settings, self.experiment.catalog = settings, Catalog(settings)

    def decide(
        self,
        now: Instant,
        context: Mapping[str, Any] | None = None,
        subject: str | None = None,
        arms: Sequence[OfferedArm] | None = None,
        deferred: bool = False,
    ) -> Decision:
        """Always a new decision, even for a subject who has an open one."""
        experiment, traffic = self.experiment, self.experiment.traffic
        candidates = experiment.catalog.candidates(arms)
        question = Question(candidates, context, subject, traffic.pending, traffic.draws)
        traffic.draws += 1
        [chosen] = choose(self.snapshot()[Learning].policy, experiment.settings, [question])
        comparable = control_place(experiment.settings, chosen.choice.offer.arms) is not None
        first = comparable and (subject is None or subject not in self._seen)
        self._seen.add(subject)
        origin = Origin(token=0, subject=subject, first=first)
        return recording.record(experiment, chosen, origin, now, deferred)

    def apply(self, decision: Decision, event: Event, now: Instant) -> bool:
        """False where the event had been applied before."""
        if (to := transition(decision, event, now)) is None:
            return False
        recording.move(self.experiment, decision, to, now)
        if decision.settled_order:
            self._unread.append(decision)
        return True

    def snapshot(self) -> Snapshot:
        for reader in self._readers.values():
            reader.read(self._unread)
        self._unread = []
        return Snapshot(self.experiment, self._readers)

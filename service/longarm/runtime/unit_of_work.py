"""One write transaction's view: its locked experiments, and the decisions it reads or changes."""

import time
from collections import Counter
from collections.abc import Iterable

from longarm.common.errors import ExperimentNotFoundError
from longarm.common.instants import Instant
from longarm.database.transaction import Transaction, Write
from longarm.decisions import repository as decisions
from longarm.decisions.lifecycle import Event
from longarm.decisions.model import Decision, Log, Status, unknown_decision
from longarm.decisions.repository import SeenRequest
from longarm.experiments import repository as experiments
from longarm.experiments.changes import repository as changes
from longarm.experiments.model import Experiment
from longarm.experiments.settings import ExperimentSettings

Target = str | int
"""An experiment's name, or its id."""

_Key = tuple[int, int, Instant]


def clock() -> Instant:
    return time.time_ns() // 1_000


class UnitOfWork:
    """Tasks first say what they `want`, so that `fetch` can read it all with a query a kind."""

    def __init__(self, transaction: Transaction, locked: Iterable[Experiment]) -> None:
        self.transaction = transaction
        self.now = clock()
        self.endings: Counter[Status] = Counter()
        self._experiments: dict[Target, Experiment] = {}
        self._decisions: dict[_Key, Decision] = {}
        self._subjects: dict[tuple[int, int, str], list[Decision]] = {}
        self._requests: dict[tuple[int, int, str, bool], SeenRequest] = {}
        self._wanted_times: set[_Key] = set()
        self._wanted_requests: set[tuple[int, int, str]] = set()
        self._unsaved: dict[int, Experiment] = {}
        self._new: dict[_Key, Decision] = {}
        self._changed: dict[_Key, Decision] = {}
        self._new_requests: list[SeenRequest] = []
        for experiment in locked:
            self.admit(experiment)

    def admit(self, experiment: Experiment) -> None:
        self._experiments[experiment.name] = experiment
        self._experiments[experiment.log.experiment_id] = experiment

    def dismiss(self, experiment: Experiment) -> None:
        del self._experiments[experiment.name], self._experiments[experiment.log.experiment_id]
        self._unsaved.pop(experiment.log.experiment_id, None)

    def experiments(self) -> list[Experiment]:
        return [one for target, one in self._experiments.items() if isinstance(target, int)]

    def find(self, target: Target) -> Experiment | None:
        return self._experiments.get(target)

    def experiment(self, target: Target) -> Experiment:
        if experiment := self._experiments.get(target):
            return experiment
        raise ExperimentNotFoundError(target) if isinstance(target, str) else unknown_decision()

    def want_decision(self, log: Log, made_at: Instant) -> None:
        self._wanted_times.add((*log, made_at))

    def want_named(self, log: Log, request_id: str | None, subject: str | None) -> None:
        if request_id is not None:
            self._wanted_requests.add((*log, request_id))
        if subject is not None:
            self._subjects[(*log, subject)] = []

    def fetch(self) -> None:
        for seen in decisions.seen_requests(self.transaction, self._wanted_requests):
            self._requests[seen[:4]] = seen
            self._wanted_times.add((seen.experiment_id, seen.generation, seen.made_at))
        for decision in decisions.of_subjects(self.transaction, self._subjects.keys()):
            assert decision.subject is not None
            self._subjects[(*decision.log, decision.subject)].append(self.track(decision))
        wanted = self._wanted_times - self._decisions.keys()
        for decision in decisions.made_at(self.transaction, wanted):
            self.track(decision)

    def track(self, decision: Decision) -> Decision:
        """The one copy of this decision that all the tasks share."""
        return self._decisions.setdefault((*decision.log, decision.made_at), decision)

    def decision(self, log: Log, made_at: Instant) -> Decision | None:
        return self._decisions.get((*log, made_at))

    def seen_request(self, log: Log, request_id: str, public: bool) -> SeenRequest | None:
        return self._requests.get((*log, request_id, public))

    def of_subject(self, log: Log, subject: str) -> list[Decision]:
        """Its latest decisions, the newest first."""
        found = self._subjects.get((*log, subject), [])
        return sorted(found, key=lambda decision: -decision.made_at)[: decisions.NEWEST_OF_SUBJECT]

    def add(self, experiment: Experiment, decision: Decision) -> None:
        self._new[(*decision.log, decision.made_at)] = self.track(decision)
        if decision.subject is not None:
            self._subjects.setdefault((*decision.log, decision.subject), []).append(decision)
        self.touch(experiment)

    def add_request(self, seen: SeenRequest) -> None:
        self._requests[seen[:4]] = seen
        self._new_requests.append(seen)

    def advance(self, experiment: Experiment, decision: Decision, event: Event) -> bool:
        if not experiment.advance(decision, event, self.now):
            return False
        if (key := (*decision.log, decision.made_at)) not in self._new:
            self._changed[key] = decision
        if not decision.unfinished:
            self.endings[decision.status] += 1
        self.touch(experiment)
        return True

    def configure(
        self, experiment: Experiment, settings: ExperimentSettings, summaries: Iterable[str]
    ) -> None:
        """Give an experiment these settings, and add to its record of changes."""
        experiment.configure(settings)
        experiments.save_settings(self.transaction, experiment)
        changes.record(self.transaction, experiment.log.experiment_id, self.now, summaries)
        self.touch(experiment)

    def touch(self, experiment: Experiment) -> None:
        self._unsaved[experiment.log.experiment_id] = experiment

    def checkpoint(self, experiment: Experiment) -> None:
        """Store all that was learned, as the log will no longer teach the same."""
        experiment.learning.checkpoint = None
        self.touch(experiment)

    def save_decisions(self) -> None:
        """A task calls this before it queries the log itself."""
        self.transaction.write(*self._take_decision_writes())

    def save(self) -> None:
        states = experiments.state_writes(self._unsaved.values())
        self.transaction.write(*self._take_decision_writes(), *states)

    def _take_decision_writes(self) -> list[Write]:
        writes = decisions.writes(self._new.values(), self._changed.values(), self._new_requests)
        self._new, self._changed, self._new_requests = {}, {}, []
        return writes

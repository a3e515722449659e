"""The decisions that a transaction reads or changes. All its tasks share one copy of each."""

from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec import structs

from longarm.common.logs import Log
from longarm.database.transaction import Write
from longarm.decisions import recording, repository
from longarm.decisions.lifecycle import Transition
from longarm.decisions.model import Decision, Entry, OutcomeChange, Status
from longarm.decisions.repository import NEWEST_OF_SUBJECT, SetKey
from longarm.decisions.rows import RequestRow
from longarm.experiments.candidates import ArmSet
from longarm.experiments.model import Experiment
from longarm.experiments.store import Experiments, touch
from longarm.runtime import metrics
from longarm.runtime.unit_of_work import Store, UnitOfWork, View

_Key = tuple[Log, int]


class Decisions(Store):
    """Between transactions it remembers the digest of a catalog that it knows to be stored."""

    def __init__(self, view: View) -> None:
        self._transaction, self._memories = view.transaction, view.memories
        catalogs = (memory.kept[Experiments].catalog.active for memory in view.memories.values())
        self.known_sets = {arm_set.digest: arm_set for arm_set in catalogs}
        self._tracked: dict[_Key, Decision] = {}
        self._wanted_serials: set[_Key] = set()
        self._wanted_requests: set[tuple[int, int, str]] = set()
        self._wanted_subjects: set[tuple[int, int, str]] = set()
        self.subjects: dict[tuple[int, int, str], list[Decision]] = {}
        self.requests: dict[tuple[int, int, str, bool], RequestRow] = {}
        self.changed: dict[_Key, Decision] = {}
        self.new: dict[_Key, Decision] = {}
        self.erased: list[Decision] = []
        self.new_requests: list[RequestRow] = []
        self.new_changes: list[OutcomeChange] = []
        self.entries: dict[Log, list[Entry]] = {}
        """Those that this transaction has added, in order."""
        self.endings: list[Status] = []

    def want(self, log: Log, serial: int) -> None:
        self._wanted_serials.add((log, serial))

    def want_request(self, log: Log, request_id: str) -> None:
        self._wanted_requests.add((*log, request_id))

    def want_subject(self, log: Log, subject: str) -> None:
        if (key := (*log, subject)) not in self.subjects:
            self.subjects[key] = []
            self._wanted_subjects.add(key)

    def fetch(self) -> None:
        transaction, known = self._transaction, self.known_sets
        if self._wanted_requests:
            for seen in repository.seen_requests(transaction, self._wanted_requests):
                self.requests[seen[:4]] = seen
                self.want(Log(seen.experiment_id, seen.generation), seen.serial)
        if self._wanted_subjects:
            for one in repository.of_subjects(transaction, self._wanted_subjects, known):
                self.subjects[(*one.log, str(one.origin.subject))].append(self.track(one))
        if wanted := self._wanted_serials - self._tracked.keys():
            for one in repository.by_serials(transaction, [(*log, n) for log, n in wanted], known):
                self.track(one)
        self._wanted_requests, self._wanted_subjects, self._wanted_serials = set(), set(), set()

    def track(self, decision: Decision) -> Decision:
        """The shared copy of a decision that was read from the log."""
        return self._tracked.setdefault((decision.log, decision.serial), decision)

    def get(self, log: Log, serial: int) -> Decision | None:
        return self._tracked.get((log, serial))

    def group(self, decision: Decision) -> list[Decision]:
        """Those that were made with it, in order, less any that retention has deleted."""
        if decision.chosen.group.size == 1:
            return [decision]
        for serial in decision.group_serials:
            self.want(decision.log, serial)
        self.fetch()
        return [one for serial in decision.group_serials if (one := self.get(decision.log, serial))]

    def seen_request(self, log: Log, request_id: str, public: bool) -> RequestRow | None:
        return self.requests.get((*log, request_id, public))

    def of_subject(self, log: Log, subject: str) -> list[Decision]:
        """Its latest decisions, the newest first. Of a group, only the first."""
        if (*log, subject) not in self.subjects:
            self.want_subject(log, subject)
            self.fetch()
        found = self.subjects[(*log, subject)]
        return sorted(found, key=lambda decision: -decision.serial)[:NEWEST_OF_SUBJECT]

    def take_writes(self) -> list[Write]:
        new, changed = self.new, [one for key, one in self.changed.items() if key not in self.new]
        sets = self._unstored_sets()
        writes = repository.writes(
            new.values(), changed, self.erased, self.new_requests, sets, self.new_changes
        )
        self.new, self.changed, self.erased, self.new_requests = {}, {}, [], []
        self.new_changes = []
        return writes

    def committed(self) -> None:
        for status, count in Counter(self.endings).items():
            metrics.OUTCOMES.labels(status.value).inc(count)

    def _unstored_sets(self) -> dict[SetKey, ArmSet]:
        sets = {
            (*decision.log, arm_set.digest): arm_set
            for decision in self.new.values()
            for arm_set in [decision.chosen.candidates.arm_set]
        }
        for key in list(sets):
            id_, _, digest = key
            kept = self._memories[id_].kept
            if kept.get(Decisions) == digest:
                del sets[key]
            elif digest in self.known_sets:
                kept[Decisions] = digest
        stored = repository.stored_sets(self._transaction, sets.keys()) if sets else ()
        return {key: arm_set for key, arm_set in sets.items() if key not in stored}


def add(work: UnitOfWork, experiment: Experiment, made: Iterable[Decision]) -> None:
    """They come from `recording.record`."""
    store, log = work[Decisions], experiment.log
    for decision in made:
        store.new[log, decision.serial] = store.track(decision)
        if decision.origin.subject is not None and not decision.chosen.position:
            store.subjects.setdefault((*log, decision.origin.subject), []).append(decision)
    touch(work, experiment)


def add_request(work: UnitOfWork, request: RequestRow) -> None:
    store = work[Decisions]
    store.requests[request[:4]] = request
    store.new_requests.append(request)


def move(work: UnitOfWork, experiment: Experiment, decision: Decision, to: Transition) -> None:
    store, before = work[Decisions], decision.status
    for entry in recording.move(experiment, decision, to, work.now):
        store.entries.setdefault(decision.log, []).append(entry)
        if isinstance(entry, OutcomeChange):
            store.new_changes.append(entry)
    store.changed[decision.log, decision.serial] = decision
    if decision.status is not before and not decision.unfinished:
        store.endings.append(decision.status)
    touch(work, experiment)


def erase(
    work: UnitOfWork, experiment: Experiment, subject: str, decisions: Sequence[Decision]
) -> None:
    """Take the subject, the context and the ids off some of a subject's decisions."""
    store, serials = work[Decisions], [decision.serial for decision in decisions]
    log = experiment.log
    experiment.traffic.subjects.counts.pop(recording.subject_hash(experiment, subject), None)
    touch(work, experiment)
    for decision in map(store.track, decisions):
        decision.origin.subject = decision.origin.request_id = decision.choice.offer.context = None
        decision.received = structs.replace(decision.received, by_id={})
        store.changed[log, decision.serial] = decision
        store.erased.append(decision)
    theirs = store.subjects.get((*log, subject), [])
    theirs[:] = [decision for decision in theirs if decision.origin.subject]
    repository.remove_requests(work.transaction, log, serials)


def remove(work: UnitOfWork, experiment: Experiment, serials: Sequence[int]) -> None:
    repository.remove(work.transaction, experiment.log, serials)
    work.memories[experiment.log.experiment_id].kept.pop(Decisions, None)
    touch(work, experiment)

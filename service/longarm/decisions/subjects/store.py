"""The aliases and `feedback_id`s that a transaction reads or adds.

A subject's decisions are all stored under their first id. So their arm, their group and their
totals follow them through a login, and nothing else needs to know of it.
"""

from collections.abc import Callable, Sequence
from hashlib import blake2b

from longarm.common.logs import Log
from longarm.database.transaction import Write
from longarm.decisions.model import Decision
from longarm.decisions.store import Decisions
from longarm.decisions.subjects import repository
from longarm.decisions.subjects.repository import AliasKey, IdKey
from longarm.experiments.model import Experiment
from longarm.experiments.store import touch
from longarm.runtime.unit_of_work import Store, UnitOfWork, View


class Subjects(Store):
    """What was not asked for ahead is read when it is needed."""

    def __init__(self, view: View) -> None:
        self._transaction, self._decisions = view.transaction, view[Decisions]
        self._wanted_aliases: set[AliasKey] = set()
        self._wanted_ids: set[IdKey] = set()
        self.first_ids: dict[AliasKey, str] = {}
        self.serials: dict[IdKey, int | None] = {}
        self.new_aliases: dict[AliasKey, str] = {}
        self.new_ids: dict[IdKey, int] = {}

    def want_alias(self, log: Log, subject: str) -> None:
        if (key := (*log, subject)) not in self.first_ids:
            self._wanted_aliases.add(key)

    def want_id(self, decision: Decision, feedback_id: str) -> None:
        if (key := _id_key(decision, feedback_id)) not in self.serials:
            self._wanted_ids.add(key)

    def fetch(self) -> None:
        if keys := self._wanted_aliases:
            self.first_ids |= {key: key[2] for key in keys}
            self.first_ids |= repository.first_ids(self._transaction, keys)
            keys.clear()
        if self._wanted_ids:
            found = repository.serials(self._transaction, self._wanted_ids)
            self.serials |= dict.fromkeys(self._wanted_ids) | found
            self._wanted_ids.clear()
            for (id_, generation, _), serial in found.items():
                self._decisions.want(Log(id_, generation), serial)
            self._decisions.fetch()

    def first_id(self, experiment: Experiment, subject: str) -> str:
        if not experiment.traffic.has_aliases:
            return subject
        self.want_alias(experiment.log, subject)
        self.fetch()
        return self.first_ids[(*experiment.log, subject)]

    def reported_on(self, decision: Decision, feedback_id: str) -> Decision | None:
        """The decision, this one or another of its subject's, that has had this id."""
        if feedback_id in decision.received.by_id:
            return decision
        if decision.origin.subject is None:
            return None
        self.want_id(decision, feedback_id)
        self.fetch()
        serial = self.serials[_id_key(decision, feedback_id)]
        return None if serial is None else self._decisions.get(decision.log, serial)

    def take_writes(self) -> list[Write]:
        writes = repository.writes(self.new_aliases, self.new_ids)
        self.new_aliases, self.new_ids = {}, {}
        return writes


def want_subject(
    view: View, experiment: Experiment, subject: str, then: Callable[[], None] | None = None
) -> None:
    """Ask for a subject's decisions by any of their ids. `then` is called once they are there."""

    def want_decisions() -> None:
        view[Decisions].want_subject(experiment.log, view[Subjects].first_id(experiment, subject))
        if then:
            view.after_fetch(then)

    if experiment.traffic.has_aliases:
        view[Subjects].want_alias(experiment.log, subject)
        view.after_fetch(want_decisions)
    else:
        want_decisions()


def add_alias(work: UnitOfWork, experiment: Experiment, alias: str, first_id: str) -> None:
    store, key = work[Subjects], (*experiment.log, alias)
    store.first_ids[key] = store.new_aliases[key] = first_id
    experiment.traffic.has_aliases = True
    touch(work, experiment)


def add_feedback_id(work: UnitOfWork, decision: Decision, feedback_id: str) -> None:
    store, key = work[Subjects], _id_key(decision, feedback_id)
    if store.serials.get(key) is None:
        store.serials[key] = store.new_ids[key] = decision.serial


def detach(work: UnitOfWork, log: Log, serials: Sequence[int]) -> None:
    """Call it before these decisions are erased or deleted."""
    repository.detach(work.transaction, log, serials)
    work[Subjects].first_ids, work[Subjects].serials = {}, {}


def _id_key(decision: Decision, feedback_id: str) -> IdKey:
    text = f"{decision.origin.subject}\0{feedback_id}"
    return (*decision.log, blake2b(text.encode(), digest_size=16).digest())

"""The experiments that a transaction has locked."""

from collections.abc import Iterable

from longarm.common.errors import ExperimentNotFoundError
from longarm.common.logs import Log
from longarm.database.transaction import Write
from longarm.experiments import repository
from longarm.experiments.changes import repository as changes
from longarm.experiments.changes.model import Author, Edit
from longarm.experiments.model import Experiment, LearningSources
from longarm.experiments.settings import ExperimentSettings
from longarm.experiments.state import State
from longarm.experiments.traffic import Traffic
from longarm.runtime.tasks import Target
from longarm.runtime.unit_of_work import TransactionStore, UnitOfWork, View


class Experiments(TransactionStore):
    def __init__(self, view: View) -> None:
        self._memories = memories = view.memories
        if stale := [id_ for id_, memory in memories.items() if Experiments not in memory.kept]:
            for experiment in repository.by_ids(view.transaction, stale):
                memory = memories[experiment.log.experiment_id]
                memory.kept[Experiments], memory.sizes[Experiments] = (
                    experiment,
                    experiment.catalog.size,
                )
        self.by_target: dict[Target, Experiment] = {}
        for id_, memory in memories.items():
            experiment = memory.kept[Experiments]
            self.by_target[id_] = self.by_target[experiment.name] = experiment
        self.unsaved: dict[int, Experiment] = {}

    def find(self, target: Target) -> Experiment | None:
        return self.by_target.get(target)

    def named(self, name: str) -> Experiment:
        if experiment := self.by_target.get(name):
            return experiment
        raise ExperimentNotFoundError(name)

    def of_log(self, log: Log) -> Experiment | None:
        """The experiment of this log, or None if it has been reset or deleted since."""
        experiment = self.by_target.get(log.experiment_id)
        return experiment if experiment and experiment.log == log else None

    def take_writes(self) -> list[Write]:
        unsaved, self.unsaved = self.unsaved, {}
        for id_ in unsaved:
            self._memories[id_].revision += 1
        changed = [(one, self._memories[id_].revision) for id_, one in unsaved.items()]
        writes = repository.state_writes(changed)
        for experiment in unsaved.values():
            experiment.buckets_changed = False
        return writes


def touch(work: UnitOfWork, experiment: Experiment) -> None:
    """Have the experiment's counts stored, which also invalidates other processes' caches of it."""
    work[Experiments].unsaved[experiment.log.experiment_id] = experiment


def configure(
    work: UnitOfWork,
    experiment: Experiment,
    settings: ExperimentSettings,
    by: Author | None,
    edits: Iterable[Edit],
) -> None:
    """Give an experiment these settings, and add to its record of changes."""
    experiment.configure(settings)
    work.memories[experiment.log.experiment_id].sizes[Experiments] = experiment.catalog.size
    repository.save_settings(work.transaction, experiment)
    changes.record(work.transaction, experiment.name, work.now, by, edits)
    touch(work, experiment)


def reset(work: UnitOfWork, experiment: Experiment, by: Author) -> None:
    id_, generation = experiment.log
    repository.discard(work.transaction, experiment.log)
    experiment.log = Log(id_, generation + 1)
    experiment.sources, experiment.traffic, experiment.next_due = LearningSources(), Traffic(), None
    experiment.state = State()
    experiment.buckets, experiment.buckets_changed = {}, True
    work.memories[id_].kept = {Experiments: experiment}
    configure(work, experiment, experiment.settings, by, [Edit("Reset")])


def delete(work: UnitOfWork, experiment: Experiment, by: Author) -> None:
    changes.record(work.transaction, experiment.name, work.now, by, [Edit("Deleted")])
    repository.discard(work.transaction, experiment.log)
    repository.remove(work.transaction, experiment.log.experiment_id)
    id_, by_target = experiment.log.experiment_id, work[Experiments].by_target
    del work.memories[id_], by_target[id_], by_target[experiment.name]

"""Learning an experiment's history again, beside its live state."""

import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from longarm.database.transaction import Transaction
from longarm.decisions import repository as decisions
from longarm.decisions.learning import Learning
from longarm.experiments.jobs.model import Rebuild
from longarm.experiments.model import Experiment
from longarm.history.imports import repository as imports
from longarm.history.imports.model import as_choices

T = TypeVar("T")

_CHUNK = 250
_BETWEEN_PAUSES = 25


class Replay:
    """Imports first, as the oldest history; then the log, in the order in which it was learned."""

    def __init__(self, experiment: Experiment, rebuild: Rebuild) -> None:
        self.settings = rebuild.settings(experiment.settings)
        sources = rebuild.sources(experiment.learning.sources)
        self.learning = Learning.start(self.settings, experiment.seed, sources)
        self.done = 0
        self._log = experiment.log
        self._imports_left = list(sources.imports)
        self._place = -1
        self._order = 0

    def step(self, transaction: Transaction) -> bool:
        """Learn one more chunk. False once that has reached the end of the log."""
        if self._imports_left:
            self._step_in_import(transaction)
            return True
        settled = decisions.settled_after(transaction, self._log, self._order, _CHUNK)
        for decision in _politely(settled):
            assert decision.settled_order is not None
            self.learning.take_settled(decision, self.settings)
            self._order = decision.settled_order
        self.done += len(settled)
        return len(settled) == _CHUNK

    def _step_in_import(self, transaction: Transaction) -> None:
        import_id = self._imports_left[0]
        rows = imports.rows_after(transaction, self._log, import_id, self._place, _CHUNK)
        arms = imports.arms_of(transaction, import_id)
        for choice, outcome in _politely(as_choices(rows, arms, self.settings)):
            self.learning.take_imported(choice, outcome, self.settings)
        self.done += len(rows)
        if rows:
            self._place = rows[-1].row
        else:
            self._imports_left, self._place = self._imports_left[1:], -1


def _politely(items: Iterable[T]) -> Iterator[T]:
    """Let go of the interpreter often, or every request would wait for it many times over."""
    for count, item in enumerate(items, 1):
        yield item
        if count % _BETWEEN_PAUSES == 0:
            time.sleep(0)

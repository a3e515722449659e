"""The base of the readers that keep sums for a verdict, of the objective and of each metric."""

from abc import abstractmethod
from collections.abc import Sequence
from hashlib import blake2b
from math import isnan
from typing import Any, Generic

from msgspec import convert, structs

from longarm.decisions.model import OBJECTIVE, Decision
from longarm.decisions.readers.base import Reader, forget_stale_metrics
from longarm.decisions.readers.entries import Entries
from longarm.decisions.readers.series import Row, S, Series
from longarm.experiments.model import Experiment
from longarm.learners.base import Arm
from longarm.statistics.lift import BUCKETS
from longarm.statistics.predictor import cells_of
from longarm.statistics.tally import Block


class BlockReader(Reader, Generic[S]):
    checkpoint_every = 256
    series_type: Any
    predicts = False
    """It narrows the lift by the context, which takes whole blocks."""

    def __init__(self, experiment: Experiment, empty: S) -> None:
        super().__init__(experiment)
        self._settings, self._empty = experiment.settings, empty
        self._lies = experiment.settings.learner.share_of_lies
        self._series: dict[str, Series[S]] = {}
        self._last_arms: tuple[Sequence[Arm], tuple[str, ...]] = (), ()

    @abstractmethod
    def added(self, sums: S, block: Block, rows: Sequence[Row]) -> S:
        """It leaves `sums` as they are."""

    def labels(self, decision: Decision) -> list[str]:
        return []

    def series(self, name: str = OBJECTIVE) -> Series[S]:
        return self._series.get(name) or self._new_series(name, 0.0)

    def current(self, name: str = OBJECTIVE) -> S:
        """The sums of all that it has read."""
        return self.series(name).current(self.added, self._lies)

    def take(self, entries: Entries) -> None:
        befores = {name: entries.before(name).tolist() for name in entries.names}
        afters = {name: entries.after(name).tolist() for name in entries.names}
        for at, decision in enumerate(entries.decisions):
            if decision.choice.stands_for:
                continue
            names = [name for name in sorted(afters) if not isnan(afters[name][at])]
            for name in names:
                choice, before = decision.choice, befores[name][at]
                default = choice.metrics[name].default if name else choice.default
                rows = [self._row(decision, afters[name][at], default, not isnan(before))]
                if not isnan(before):
                    old = self._row(decision, before, default, is_change=True)
                    rows.insert(0, structs.replace(old, times=-1))
                self._add(name, rows)
            if not entries.settles[at]:
                forget_stale_metrics(self._series, names)

    def dump(self) -> Any:
        return self._series

    def restore(self, state: Any) -> None:
        self._series = {
            name: convert(series, self.series_type, dec_hook=lambda _, array: array)
            for name, series in state.items()
        }

    def _new_series(self, name: str, origin: float) -> Series[S]:
        # A metric's `better` can change, so its sums do not depend on that.
        return Series(self._empty, origin, 1 if name else self._settings.sign)

    def _add(self, name: str, rows: Sequence[Row]) -> None:
        if name not in self._series:
            if rows[0].is_change:  # of a metric that was forgotten as stale
                return
            self._series[name] = self._new_series(name, rows[0].outcome)
        self._series[name].add(rows, self.added, self._lies)

    def _row(
        self, decision: Decision, outcome: float, default: float | None, is_change: bool = False
    ) -> Row:
        choice = decision.choice
        # Only the first position offers every arm the same attention, so only it compares them.
        is_play = not (choice.holdout or choice.agreement is not None or decision.position)
        arms = decision.candidates.arms if is_play else [Arm(decision.arm)]
        if arms is not self._last_arms[0]:
            self._last_arms = arms, tuple(arm.name for arm in arms)
        bucket = _bucket(decision) if choice.compared else None
        is_predicted = self.predicts and choice.first and bucket is not None and not is_change
        return Row(
            decision.serial,
            self._last_arms[1],
            choice.probabilities if is_play else [],
            choice.index if is_play else 0,
            outcome,
            outcome == default,
            choice.holdout,
            bucket,
            choice.first,
            cells_of(choice.context) if is_predicted else [],
            self.labels(decision),
            1,
            is_change,
            decision.position > 0 and not decision.is_backup,
        )


def _bucket(decision: Decision) -> int:
    draw = decision.choice.draw
    unit = decision.subject or str(decision.serial if draw is None else draw)
    return blake2b(unit.encode(), digest_size=1).digest()[0] % BUCKETS

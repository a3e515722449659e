"""The reader that keeps the sums behind the arms' estimates, the lift and the verdict."""

from typing import Any

import numpy as np
from msgspec import Struct, field
from numpy.typing import NDArray

from longarm.common.arrays import Ints
from longarm.decisions.model import OBJECTIVE
from longarm.decisions.readers.base import forget_stale_metrics
from longarm.decisions.readers.blocks import BlockReader, restored
from longarm.decisions.readers.entries import Entries
from longarm.experiments.model import Experiment
from longarm.verdict.context import sketches
from longarm.verdict.grid import DAY
from longarm.verdict.histogram import LONG_AGO, Histogram
from longarm.verdict.rows import Observations
from longarm.verdict.series import OutcomeSeries
from longarm.verdict.tally import Tally


class OutcomeSums(Struct, frozen=True):
    series: OutcomeSeries
    histogram: Histogram = field(default_factory=Histogram)


class Extreme(Struct, array_like=True, frozen=True):
    """The highest or the lowest outcome of the objective."""

    outcome: float
    arm: str
    number: int
    decision_id: str


class ArmEvidence(BlockReader[OutcomeSums]):
    name = "evidence"
    sums_type = OutcomeSums

    def __init__(self, experiment: Experiment) -> None:
        super().__init__(experiment)
        self._log, self._planned = experiment.log, experiment.settings.planned_decisions
        self._extremes: dict[int, Extreme] = {}
        self.imported: dict[str, Histogram] = {}
        """Imported outcomes count only for percentiles, since it is unknown how their arms were
        chosen."""

    def empty(self) -> OutcomeSums:
        return OutcomeSums(OutcomeSeries(Tally(planned=self._planned)))

    def added(self, name: str, sums: OutcomeSums, observed: Observations) -> OutcomeSums:
        series = sums.series.with_rows(observed, self.contamination, sketched=name == OBJECTIVE)
        days = observed.rows.made_at // DAY
        multiplicity = observed.multiplicity * observed.weights
        histogram = sums.histogram.with_rows(
            observed.arms, observed.played, days, observed.outcomes, multiplicity
        )
        return OutcomeSums(series, histogram.within_bounds(set(series.tally.arms)))

    def of_contexts(
        self, entries: Entries, numbers: Ints
    ) -> tuple[NDArray[np.float32], NDArray[np.int32]]:
        self._note_extremes(entries, numbers)
        return sketches(entries.context), np.zeros((len(entries), 0), np.int32)

    def extremes(self) -> list[Extreme]:
        """The highest and the lowest outcome, unless they have been corrected since."""
        histogram = self.current().histogram
        return [one for one in self._extremes.values() if histogram.holds(one.arm, one.outcome)]

    def take_imported(self, entries: Entries) -> None:
        arms, played = np.unique(np.array(entries.arm, object), return_inverse=True)
        for name in entries.names:
            has = ~np.isnan(outcomes := entries.after(name))
            multiplicity = entries.weights(name)[has]
            days = np.full(len(multiplicity), LONG_AGO)
            old = self.imported.get(name, Histogram())
            new = old.with_rows(arms.tolist(), played[has], days, outcomes[has], multiplicity)
            self.imported[name] = new.within_bounds(None)
        forget_stale_metrics(self.imported, ())

    def dump(self) -> Any:
        imported = {name: one.in_order() for name, one in sorted(self.imported.items())}
        return super().dump() | {"extremes": self._extremes, "imported": imported}

    def restore(self, state: Any) -> None:
        super().restore(state)
        self._extremes = restored(state["extremes"], dict[int, Extreme])
        self.imported = restored(state["imported"], dict[str, Histogram])

    def _note_extremes(self, entries: Entries, numbers: Ints) -> None:
        outcomes = entries.after()
        for side in () if np.isnan(outcomes).all() else (1, -1):
            row, known = int(np.nanargmax(side * outcomes)), self._extremes.get(side)
            if known is None or side * outcomes[row] > side * known.outcome:
                decision_id, arm = entries.decision_id(self._log, row), entries.arm[row]
                self._extremes[side] = Extreme(
                    float(outcomes[row]), arm, int(numbers[row]), decision_id
                )

"""The results at each position of an experiment's rankings."""

from longarm.decisions.readers.learning import Learning
from longarm.reports.schemas import Position
from longarm.reports.snapshot import Snapshot
from longarm.reports.totals import ArmSums, Totals


def positions(snapshot: Snapshot) -> list[Position]:
    return [
        Position(
            position=position + 1,
            learned=sum(sums.count for sums in groups.values()),
            mean=groups.get("learner", ArmSums()).mean,
            baseline_mean=groups.get("holdout", ArmSums()).mean,
            attention=snapshot[Learning].attention.of(position),
        )
        for position, groups in sorted(snapshot[Totals].sums.by_position.items())
    ]

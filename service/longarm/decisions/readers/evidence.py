"""The reader that keeps an experiment's evidence on its arms and its lift."""

from collections.abc import Sequence

from longarm.common.values import MAX_ARMS
from longarm.decisions.readers.blocks import BlockReader
from longarm.decisions.readers.series import Row, Series
from longarm.experiments.model import Experiment
from longarm.statistics.arm_sums import Limits
from longarm.statistics.tally import Block, Budget, Tally

BUDGET = Budget(Limits(MAX_ARMS, 40), 40_000, fewest_periods=8, most_periods=48, lift_periods=16)


class Evidence(BlockReader[Tally]):
    name = "evidence"
    series_type = Series[Tally]
    predicts = True

    def __init__(self, experiment: Experiment) -> None:
        super().__init__(experiment, Tally())

    def added(self, sums: Tally, block: Block, rows: Sequence[Row]) -> Tally:
        return sums.with_rows(block, range(len(rows)), BUDGET)

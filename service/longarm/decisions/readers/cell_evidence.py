"""The one reader of an experiment whose context is private: the sums of its randomised reports."""

from collections import defaultdict
from typing import Any

import numpy as np
from msgspec import Struct

from longarm.common.instants import Instant
from longarm.decisions.findings import verdict_settings
from longarm.decisions.model import RandomisedReport
from longarm.decisions.readers.base import Reader
from longarm.decisions.readers.blocks import restored
from longarm.decisions.readers.entries import Entries
from longarm.experiments.model import Experiment
from longarm.private_context.analysis import CellAnalysis
from longarm.private_context.arm_table import ArmTable
from longarm.private_context.cells import Cells
from longarm.private_context.sums import CellSums, Reports, Terms
from longarm.verdict.boundary import Boundary
from longarm.verdict.table import Finished

_BLOCK_ROWS = 1_024
"""Reports are summed in blocks of this many, so that no batching changes the sums' last bits."""


class _Row(Struct, array_like=True, gc=False):
    number: int
    time: Instant
    report: RandomisedReport


class CellEvidence(Reader):
    name = "cells"
    checkpoint_every = _BLOCK_ROWS

    def __init__(self, experiment: Experiment) -> None:
        super().__init__(experiment)
        self._terms = terms_of(experiment)
        self._closed = CellSums.empty(self._terms.cells)
        self._rows: list[_Row] = []

    def take(self, entries: Entries) -> None:
        for decision in entries.decisions:
            choice = decision.choice
            assert choice.randomised
            self._rows.append(_Row(choice.draw or 0, decision.made_at, choice.randomised))
            if len(self._rows) == _BLOCK_ROWS:
                self._closed, self._rows = self.sums(), []

    def sums(self) -> CellSums:
        """Of all that it has read."""
        by_table = defaultdict[ArmTable, list[_Row]](list)
        for row in self._rows:
            by_table[row.report.table].append(row)
        batches = [_columns(table, rows) for table, rows in by_table.items()]
        return self._closed.with_reports(batches, self._terms) if batches else self._closed

    def dump(self) -> Any:
        return {"closed": self._closed, "rows": self._rows}

    def restore(self, state: Any) -> None:
        self._closed = restored(state["closed"], CellSums)
        self._rows = restored(state["rows"], list[_Row])


def terms_of(experiment: Experiment) -> Terms:
    settings, privacy = experiment.settings, experiment.settings.privacy
    assert privacy
    cells = Cells(privacy.context or {})
    return Terms(cells, privacy.epsilon, privacy.most_arms, settings.planned_decisions)


def analysis_of(
    experiment: Experiment, sums: CellSums, now: Instant, is_whole_run: bool = True
) -> CellAnalysis:
    """A report is numbered as it arrives, so none is ever still to come in a period."""
    settings, privacy = experiment.settings, experiment.settings.privacy
    assert privacy
    return CellAnalysis(
        sums,
        Cells(privacy.context or {}),
        verdict_settings(experiment),
        Boundary(planned=settings.planned_decisions if is_whole_run else None),
        Finished(experiment.state.draws, now),
        privacy.low,
        privacy.width,
        settings.sign,
    )


def _columns(table: ArmTable, rows: list[_Row]) -> Reports:
    packed = np.frombuffer(b"".join([row.report.subset for row in rows]), np.uint8)
    bits = np.unpackbits(packed.reshape(len(rows), -1), axis=1, count=2 * len(table.weight_bytes))
    numbers, times = np.array([(row.number, row.time) for row in rows], np.int64).T
    return Reports(table, numbers, times, bits.astype(bool))

"""Each experiment's figures, for Prometheus. They come from the database, so replicas agree."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeVar

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from longarm.database.transaction import Transaction
from longarm.decisions.dropped import repository as drop_notices
from longarm.experiments import repository
from longarm.experiments import service as experiments
from longarm.experiments.model import Experiment
from longarm.keys.model import Caller
from longarm.reports.report import reporter_for
from longarm.reports.service import load_snapshots
from longarm.runtime.clock import clock
from longarm.runtime.engine import Engine

_MAX_EXPERIMENTS = 1_000
_MAX_WARNINGS = 20
_REPORTING_SECONDS = 1.0
"""A scrape spends this long on refreshing reports, the stalest first. The remaining experiments
keep their previous figures."""
_FRESH_SECONDS = 30

_Family = TypeVar("_Family", CounterMetricFamily, GaugeMetricFamily)


class _ReportFigures(NamedTuple):
    """The figures that need a whole report to be computed, and are therefore cached."""

    at: float = float("-inf")
    state: object = None
    warnings: Sequence[tuple[str, str]] = ()
    limits: Sequence[tuple[str, float]] = ()


class _Counts(NamedTuple):
    decisions: int
    """Includes withdrawn and voided decisions, because a Prometheus counter must never fall."""
    feedback: int
    pending: int


class Monitor:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._found: dict[str, _ReportFigures] = {}

    async def exposition(self, caller: Caller) -> bytes:
        return generate_latest(await self._engine.read(partial(self._read, caller)))

    def _read(self, caller: Caller, transaction: Transaction) -> "_Figures":
        counts: dict[str, _Counts] = {}
        dropped: dict[str, int] = {}
        due, after = [], ""
        while len(counts) < _MAX_EXPERIMENTS:
            room = _MAX_EXPERIMENTS - len(counts)
            page, following = experiments.load_page(transaction, caller, after, room)
            counts |= {
                one.name: _Counts(one.state.shown, one.state.feedback, one.traffic.pending)
                for one in page
            }
            dropped |= {one.name: drop_notices.total(transaction, one.log) for one in page}
            due += [(self._last(one).at, one.name) for one in page if self._is_due(one)]
            if not (after := following or ""):
                break
        until = time.monotonic() + _REPORTING_SECONDS
        for _, name in sorted(due):
            if time.monotonic() < until:
                self._found[name] = _find(transaction, experiments.load(transaction, caller, name))
        found = {name: self._found.get(name, _ReportFigures()) for name in counts}
        if caller.experiments is None:
            self._found = dict(found)
        left_out = repository.sizes(transaction, after, None, caller.experiments) if after else ()
        return _Figures(counts, dropped, found, len(left_out))

    def _last(self, experiment: Experiment) -> _ReportFigures:
        return self._found.get(experiment.name, _ReportFigures())

    def _is_due(self, experiment: Experiment) -> bool:
        last = self._last(experiment)
        return last.state != _state(experiment) or time.monotonic() - last.at > _FRESH_SECONDS


def _state(experiment: Experiment) -> object:
    state = experiment.state
    return experiment.log, state.shown, state.feedback, experiment.traffic.pending, state.rewrites


def _find(transaction: Transaction, experiment: Experiment) -> _ReportFigures:
    report = reporter_for(load_snapshots(transaction, [experiment])[0], clock()).report()
    warnings = dict.fromkeys((one.code, one.arm or "") for one in report.warnings)
    limits = [
        (name, metric.limit.used)
        for name, metric in report.metrics.items()
        if metric.limit and metric.limit.used is not None
    ]
    return _ReportFigures(
        time.monotonic(), _state(experiment), list(warnings)[:_MAX_WARNINGS], limits
    )


@dataclass
class _Figures:
    counts: dict[str, _Counts]
    dropped: dict[str, int]
    """Includes voided periods, because a Prometheus counter must never fall."""
    found: dict[str, _ReportFigures]
    left_out: int

    def collect(self) -> Iterator[Metric]:
        def family(kind: type[_Family], name: str, text: str, *labels: str) -> _Family:
            return kind(f"longarm_experiment_{name}", text, labels=["experiment", *labels])

        decisions = family(CounterMetricFamily, "decisions", "Decisions that were made.")
        feedback = family(CounterMetricFamily, "feedback", "Reports that were counted.")
        dropped = family(CounterMetricFamily, "dropped", "Local decisions that never arrived.")
        pending = family(GaugeMetricFamily, "pending", "Decisions that have not settled.")
        warning = family(GaugeMetricFamily, "warning", "1 while the report has it.", "code", "arm")
        used = family(GaugeMetricFamily, "limit_used", "1 at the limit.", "metric")
        for name, own in self.counts.items():
            decisions.add_metric([name], own.decisions)
            feedback.add_metric([name], own.feedback)
            dropped.add_metric([name], self.dropped.get(name, 0))
            pending.add_metric([name], own.pending)
            for labels in self.found[name].warnings:
                warning.add_metric([name, *labels], 1)
            for metric, share in self.found[name].limits:
                used.add_metric([name, metric], share)
        yield from (decisions, feedback, dropped, pending, warning, used)
        text = "Experiments that have no figures, since there are too many."
        yield GaugeMetricFamily("longarm_experiments_left_out", text, value=self.left_out)

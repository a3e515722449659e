"""Computes an experiment's findings from its readers, for the report and for the allocation."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from longarm.common.arrays import Bools, Ints
from longarm.common.instants import Instant
from longarm.decisions.model import OBJECTIVE
from longarm.decisions.readers.evidence import ArmEvidence
from longarm.decisions.readers.segments import Segments
from longarm.decisions.readers.waits import Waits
from longarm.decisions.unanswered import Unanswered
from longarm.experiments.model import Experiment, Span
from longarm.verdict.boundary import Boundary
from longarm.verdict.findings import Findings, VerdictSettings
from longarm.verdict.missing import Shortfall, outages, underreported
from longarm.verdict.segments import POOLED
from longarm.verdict.table import Finished, PeriodTable, strata
from longarm.verdict.tally import FIRST, HIGHEST, LAST, LOWEST, REQUESTS, Tally

OTHER_VALUES = ""
"""The label of a key's pooled rare values. Any other label is a value encoded as JSON."""

_COMPLETE = 0.99
"""A period is complete once this share of its requests have an outcome."""


def verdict_settings(experiment: Experiment) -> VerdictSettings:
    settings = experiment.settings
    statuses = {arm.name: arm.status == "active" for arm in settings.arms}
    return VerdictSettings(
        dict.fromkeys(experiment.state.removed, False) | statuses,
        settings.tolerance,
        settings.holdout.arm if settings.holdout else None,
        settings.holdout.share if settings.holdout else 0.0,
        settings.feedback.combine == "sum",
    )


def widened(span: Span, bounds: Ints) -> Span:
    """Widen the span until it cuts through none of the periods that have these bounds."""
    (start, end), firsts, ends = span, bounds[:, FIRST], bounds[:, LAST] + 1
    while (cut := (firsts < end) & (ends > start) & ((firsts < start) | (ends > end))).any():
        start, end = min(start, int(firsts[cut].min())), max(end, int(ends[cut].max()))
    return Span(start, end)


@dataclass(frozen=True)
class Analysis:
    experiment: Experiment
    evidence: ArmEvidence
    segments: Segments
    waits: Waits
    now: Instant
    asked: Span | None = None
    """If given, only the decisions made in this range are analysed."""
    without: int | None = None
    """If given, the period that holds the request with this number is left out."""

    @cached_property
    def findings(self) -> Findings:
        settings, terms = self.experiment.settings, verdict_settings(self.experiment)
        series = self.evidence.current().series
        return Findings(
            self._table(OBJECTIVE, series.tally, series.origin),
            terms,
            Boundary(planned=None if self.asked else settings.planned_decisions),
            series.groups,
            self._missing(terms),
            {key: self._segment_tables(OBJECTIVE, key) for key in settings.segments},
        )

    def of_metric(self, name: str, key: str | None = None, label: str = OTHER_VALUES) -> Findings:
        """The findings on a metric, overall or in one segment. The metrics share one α."""
        objective, series = self.findings, self.evidence.current(name).series
        table = self._table(name, series.tally, series.origin)
        if key is not None:
            objective, table = (
                objective.segments[key][label],
                self._segment_tables(name, key)[label],
            )
        missing = underreported(self.findings.table.tally, self._table(name, series.tally, 0).tally)
        return replace(
            objective,
            table=table,
            boundary=Boundary(objective.boundary.alpha / len(self.experiment.settings.metrics)),
            groups=series.groups,
            missing={**missing, **objective.missing},
            by_segment={},
        )

    def tally(
        self, name: str = OBJECTIVE, key: str | None = None, label: str = OTHER_VALUES
    ) -> Tally:
        """The tally of everything that has settled in the range, including incomplete periods."""
        whole = self.evidence.current(name).series.tally
        found = whole if key is None else self._segment_tallies(name, key)[label]
        return found.where(self._is_covered(found))

    @cached_property
    def covers(self) -> Span | None:
        """The requested range, widened to whole periods."""
        if self.asked is None:
            return None
        return widened(self.asked, np.concatenate([one.bounds for one in self._all_tallies()]))

    @cached_property
    def unanswered(self) -> Unanswered:
        found = Unanswered.of(self.experiment, self.waits.answered)
        return found.between(*self.covers) if self.covers else found

    @cached_property
    def outages(self) -> list[Ints]:
        """The bounds of each stretch in which feedback had stopped. The verdict leaves them out."""
        tally = self.evidence.current().series.tally
        edges = np.flatnonzero(np.diff(outages(tally), prepend=False, append=False))
        return [
            np.array([one[:, LOWEST].min(), one[:, HIGHEST].max(), one[0, FIRST], one[-1, LAST]])
            for start, end in edges.reshape(-1, 2).tolist()
            for one in [tally.bounds[start:end]]
        ]

    @cached_property
    def _due_before(self) -> Instant:
        """The outcome of a decision that was made before this time is overdue."""
        terms = self.experiment.catalog.terms
        if self.experiment.settings.feedback.waits_for_window:
            return self.now - terms.window - terms.lag
        return self.now - max(self.waits.overdue_after(), terms.lag)

    @cached_property
    def _finished(self) -> Finished:
        """How far the verdict may read. Good and bad outcomes can take different times to arrive,
        so the first to arrive can mislead. A period therefore counts only once it is complete, or
        its missing outcomes are overdue."""
        experiment, tally = self.experiment, self.evidence.current().series.tally
        bounds, state = tally.bounds, experiment.state
        settled = int(bounds[:, HIGHEST].max(initial=-1)) + 1
        # Decisions that wait for their window settle in the order in which they were made.
        if experiment.settings.feedback.waits_for_window:
            is_idle = not experiment.traffic.pending
            return Finished(max(state.draws * is_idle, settled), self._due_before)
        if not experiment.traffic.pending or state.last_made_at <= self._due_before:
            return Finished(max(state.draws, settled), self.now)
        spans = bounds[:, HIGHEST] - bounds[:, LOWEST] + 1
        is_open = tally.plain[:, REQUESTS].sum(axis=1) < _COMPLETE * spans
        waiting = bounds[is_open & (bounds[:, LAST] > self._due_before)]
        return Finished(
            int(waiting[:, LOWEST].min(initial=settled)),
            int(waiting[:, FIRST].min(initial=self.now)),
        )

    def _missing(self, terms: VerdictSettings) -> dict[str, Shortfall]:
        """The arms that lose outcomes. Rankings are not tested, because there an arm's share of
        feedback depends on its position."""
        experiment, tally = self.experiment, self.evidence.current().series.tally
        traffic, state = experiment.traffic, experiment.state
        if experiment.settings.feedback.waits_for_window or state.has_rankings:
            return {}
        if not (traffic.pending or traffic.expired) or not self.waits.position:
            return {}
        finished = self._finished.number
        early = tally.plain[tally.bounds[:, LOWEST] >= finished, REQUESTS].sum()
        found = self.unanswered.shortfalls(self._due_before, max(state.draws - finished - early, 0))
        return {arm: one for arm, one in found.items() if terms.statuses.get(arm, True)}

    def _table(self, name: str, tally: Tally, origin: float) -> PeriodTable:
        settings, series = self.experiment.settings, self.evidence.current(name).series
        lowest, highest = tally.bounds[:, LOWEST], tally.bounds[:, HIGHEST]
        kept = self._is_covered(tally) & (highest < self._finished.number)
        for outage in self.outages:
            kept &= (highest < outage[LOWEST]) | (lowest > outage[HIGHEST])
        if self.without is not None:
            kept &= (highest < self.without) | (lowest > self.without)
        sign = settings.metrics[name].sign if name else settings.sign
        periods, checks = strata(tally.where(kept), self._finished)
        return PeriodTable(
            periods, checks, origin, sign, series.arms, series.is_signed, self._finished
        )

    def _is_covered(self, tally: Tally) -> Bools:
        if self.covers is None:
            return np.ones(len(tally), bool)
        firsts = tally.bounds[:, FIRST]
        return (self.covers.start <= firsts) & (firsts < self.covers.end)

    def _segment_tables(self, name: str, key: str) -> dict[str, PeriodTable]:
        origin = self.segments.current(name).screen.origin or 0.0
        tallies = self._segment_tallies(name, key)
        return {label: self._table(name, tally, origin) for label, tally in tallies.items()}

    def _segment_tallies(self, name: str, key: str) -> dict[str, Tally]:
        """Each segment's tally: the most common value first, and any pooled values last."""
        if (name, key) not in self._tallies:
            shown = self.segments.shown(key)
            found = self.segments.current(name).by_key[key].among(list(shown))
            if not (
                OTHER_VALUES in self._segment_tallies(OBJECTIVE, key)
                if name
                else found[POOLED].count
            ):
                del found[POOLED]
            self._tallies[name, key] = {
                shown.get(at, OTHER_VALUES): one for at, one in found.items()
            }
        return self._tallies[name, key]

    @cached_property
    def _tallies(self) -> dict[tuple[str, str], dict[str, Tally]]:
        return {}

    def _all_tallies(self) -> Iterator[Tally]:
        settings = self.experiment.settings
        names: Iterable[str] = OBJECTIVE, *settings.metrics
        for name in names:
            yield self.evidence.current(name).series.tally
            for key in settings.segments:
                yield from self._segment_tallies(name, key).values()

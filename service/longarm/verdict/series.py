"""Everything that is stored about one outcome, which is the objective or a metric."""

from collections import Counter
from typing import Self

import numpy as np
from msgspec import Struct, field, structs

from longarm.common.arrays import Bools, Floats, Ints
from longarm.verdict.clusters import Clusters
from longarm.verdict.context import WIDTH, products
from longarm.verdict.outliers import OutlierFilter
from longarm.verdict.rows import NO_GROUP, Observations
from longarm.verdict.sums import KINDS, PLAYED, Y2, Y
from longarm.verdict.tally import Tally

GROUPS = ["learner", "holdout"]


class OutcomeFilter(Struct, frozen=True):
    """The origin and the outlier filter, which are applied before outcomes are summed."""

    origin: float | None = None
    """A typical outcome. It is subtracted from every outcome, to keep the sums precise."""
    fences: OutlierFilter = field(default_factory=OutlierFilter)

    def passed(self, observed: Observations, contamination: float) -> tuple[Self, Bools]:
        """The filter after it has seen these outcomes, and which of them it accepts."""
        screen, outcomes = self, observed.outcomes
        if self.origin is None:
            middle = len(outcomes) // 2
            screen = structs.replace(self, origin=float(np.partition(outcomes, middle)[middle]))
        if not contamination:
            return screen, np.ones(len(outcomes), bool)
        fences = self.fences.with_rows(observed, contamination)
        return structs.replace(screen, fences=fences), fences.accepts(observed)


class VarianceSums(Struct, frozen=True):
    """Whole-run sums that adjust variances, for the arms or for the learner and the holdout.

    Returning subjects widen the intervals, and a context that predicts the outcome narrows them.
    """

    clusters: Clusters = field(default_factory=Clusters)
    products: dict[str, Floats] = {}
    """The cross products of the context and the outcome, for the regression."""


class OutcomeSeries(Struct, frozen=True):
    tally: Tally
    screen: OutcomeFilter = field(default_factory=OutcomeFilter)
    arms: VarianceSums = field(default_factory=VarianceSums)
    groups: VarianceSums = field(default_factory=VarianceSums)
    set_aside: dict[str, int] = {}
    """By arm, the number of outcomes that the outlier filter rejected."""
    is_signed: bool = False
    """Whether any outcome was below 0."""

    @property
    def origin(self) -> float:
        return self.screen.origin or 0.0

    def with_rows(
        self, observed: Observations, contamination: float, sketched: bool
    ) -> "OutcomeSeries":
        """Add outcomes. With `sketched`, also keep the sums needed to adjust for the context."""
        screen, accepted = self.screen.passed(observed, contamination)
        set_aside = Counter(self.set_aside)
        for at in np.flatnonzero(~accepted).tolist():
            set_aside[observed.arms[observed.played[at]]] += int(observed.multiplicity[at])
        observed, origin = observed.where(accepted), screen.origin or 0.0
        tally = self.tally.with_rows(observed, origin, sketched)
        return OutcomeSeries(
            tally,
            screen,
            self._arms_with(observed, origin, tally),
            self._groups_with(observed, origin, tally),
            {arm: set_aside[arm] for arm in tally.arms if arm in set_aside},
            self.is_signed or bool((observed.outcomes < 0).any()),
        )

    def _arms_with(self, observed: Observations, origin: float, tally: Tally) -> VarianceSums:
        if not (own := observed.rows.is_play).any():
            return self.arms
        names, columns, multiplicity = (
            observed.arms,
            observed.played[own],
            observed.multiplicity[own],
        )
        terms = np.array([multiplicity, multiplicity * (observed.outcomes[own] - origin)])
        buckets = observed.rows.bucket[own]
        clusters = self.arms.clusters.with_rows(names, columns, buckets, terms, tally.arms)
        # A regression on unequally sampled outcomes would misjudge how much the context explains.
        if tally.plays.shape[1] == KINDS or tally.is_sampled:
            return VarianceSums(clusters)
        earlier = self.arms.products or _without_context(self.tally.arms, self.tally.own)
        return VarianceSums(
            clusters, _with_products(earlier, names, columns, observed.where(own), origin)
        )

    def _groups_with(self, observed: Observations, origin: float, tally: Tally) -> VarianceSums:
        if not len(observed := observed.where(observed.rows.group != NO_GROUP)):
            return self.groups
        rows, columns = observed.rows, observed.rows.group.astype(np.int64)
        # The origin is not subtracted here, because a total for each subject must start from 0.
        terms = np.array([np.ones(len(rows)), observed.outcomes, rows.is_top, rows.is_first])
        clusters = self.groups.clusters.with_rows(
            GROUPS, columns, rows.bucket, terms * observed.multiplicity, GROUPS
        )
        if tally.groups.shape[1] == KINDS or tally.is_sampled:
            return VarianceSums(clusters)
        earlier = self.groups.products or _without_context(GROUPS, self.tally.groups)
        return VarianceSums(clusters, _with_products(earlier, GROUPS, columns, observed, origin))


def _without_context(names: list[str], sums: Floats) -> dict[str, Floats]:
    """The cross products of the outcomes that came before the first request with a context."""
    found = np.zeros((sums.shape[2], WIDTH + 2, WIDTH + 2))
    found[:, [0, 0, -1, -1], [0, -1, 0, -1]] = sums[:, [PLAYED, Y, Y, Y2]].sum(axis=0).T
    return dict(zip(names, found, strict=False))


def _with_products(
    earlier: dict[str, Floats],
    names: list[str],
    columns: Ints,
    observed: Observations,
    origin: float,
) -> dict[str, Floats]:
    found, context = dict(earlier), observed.rows.context
    for at in sorted(set(columns.tolist())):
        own = columns == at
        new = products(context[own], observed.outcomes[own] - origin, observed.multiplicity[own])
        found[names[at]] = found.get(names[at], 0) + new
    return found

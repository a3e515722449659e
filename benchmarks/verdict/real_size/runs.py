"""One run of a shop through the verdict's own sums, findings and allocation.

Decisions with the same arm, outcome and period are passed as one row with a multiplicity, so a run
of ten million decisions costs no more than one of ten thousand. The allocation changes once a day.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from benchmarks.verdict.real_size.shops import DAYS, Shop
from longarm.common.arrays import Floats, Ints
from longarm.verdict.boundary import ALPHA, Boundary
from longarm.verdict.findings import Findings, VerdictSettings
from longarm.verdict.grid import DAY, GRIDS
from longarm.verdict.rows import NO_GROUP, Observations, OutcomeRows
from longarm.verdict.series import VarianceSums
from longarm.verdict.table import Finished, PeriodTable, strata
from longarm.verdict.tally import Tally

LONGEST = 4 * DAYS

_GROWTHBOOK_TIGHTEST_AT = 5_000


@dataclass(frozen=True)
class Day:
    """One day's decisions. Each array has one element for each row."""

    number: Ints
    arm: Ints
    outcome: Floats
    multiplicity: Floats


class ShopTraffic:
    def __init__(self, shop: Shop, seed: int, planned: int | None = None) -> None:
        self._shop, self._rng = shop, np.random.default_rng([seed, shop.fixed_size])
        self.per_day, self._grid = (
            shop.fixed_size / DAYS,
            max(GRIDS.values())._replace(planned=planned),
        )

    def made_by(self, day: float) -> int:
        return math.ceil(day * self.per_day)

    def day(self, day: int, probabilities: Floats) -> Day:
        shop, rng, end = self._shop, self._rng, self.made_by(day + 1)
        cuts = {self.made_by(day + part / 8) for part in range(9)}
        at = self.made_by(day)
        while (at := int(self._grid.cell(np.array([at]))[1][0])) < end:
            cuts.add(at)
        edges = np.array(sorted(cuts))
        plays = rng.multinomial(np.diff(edges), probabilities)
        sales = rng.binomial(plays, shop.rates_at(edges[:-1] / self.per_day + 1 / 16))
        arms = np.tile(np.arange(plays.shape[1]), len(plays))
        firsts, lasts = edges[:-1].repeat(plays.shape[1]), edges[1:].repeat(plays.shape[1]) - 1
        sold, amounts, multiplicity = (
            np.arange(len(arms)),
            np.ones(len(arms)),
            sales.ravel().astype(float),
        )
        if shop.amounts:
            sold = sold.repeat(sales.ravel())
            amounts, multiplicity = np.ones(len(sold)), np.ones(len(sold))
            for arm in range(plays.shape[1]):
                amounts[arms[sold] == arm] = shop.amounts(arm, int(sales[:, arm].sum()), rng)
        return Day(
            np.concatenate([firsts, lasts[sold]]),
            np.concatenate([arms, arms[sold]]),
            np.concatenate([np.zeros(len(arms)), amounts]),
            np.concatenate([(plays - sales).ravel(), multiplicity]).astype(float),
        )


def looks(
    shop: Shop, seed: int, planned: int | None = None, days: int = LONGEST, decides: bool = True
) -> Iterator[Findings]:
    """Yield the findings at the end of each day. Each arm's name is its index."""
    traffic, tally = ShopTraffic(shop, seed, planned), Tally(planned=planned)
    arms = tuple(map(str, range(len(shop.rates))))
    probabilities, terms = (
        np.full(len(arms), 1 / len(arms)),
        VerdictSettings(dict.fromkeys(arms, True)),
    )
    for day in range(days):
        tally = tally.with_rows(
            _observed(traffic.day(day, probabilities), day, arms, probabilities), 0
        )
        finished = Finished(traffic.made_by(day + 1), (day + 1) * DAY)
        table = PeriodTable(*strata(tally, finished), 0, 1, VarianceSums(), False, finished)
        yield (findings := Findings(table, terms, Boundary(planned=planned)))
        if decides:
            probabilities = findings.to_decide().probabilities(arms)


def growthbooks_day(shop: Shop, seed: int) -> float:
    """The first day on which GrowthBook's sequential test shows the best arm ahead of every other.

    It uses an even split, and no correction for the number of arms. It draws from the same seed as
    `looks`.
    """
    traffic, count, best = ShopTraffic(shop, seed), len(shop.rates), int(shop.means.argmax())
    rho2 = (-2 * math.log(ALPHA) + math.log(1 - 2 * math.log(ALPHA))) / _GROWTHBOOK_TIGHTEST_AT
    sums, others = np.zeros((3, count)), np.arange(count) != best
    for day in range(LONGEST):
        rows = traffic.day(day, np.full(count, 1 / count))
        sums += [
            np.bincount(rows.arm, rows.multiplicity * rows.outcome**power, count)
            for power in range(3)
        ]
        means = sums[1] / sums[0]
        variances, v = (sums[2] / sums[0] - means**2) / sums[0], (sums[0] + sums[0, best]) * rho2
        radii = np.sqrt(
            (variances + variances[best]) * 2 * (v + 1) / v * np.log(np.sqrt(v + 1) / ALPHA)
        )
        if (means[best] - means > radii)[others].all():
            return day + 1
    return math.inf


def _observed(day: Day, date: int, arms: tuple[str, ...], probabilities: Floats) -> Observations:
    count = len(day.multiplicity)
    yes, none = np.ones(count, bool), np.zeros((count, 0))
    rows = OutcomeRows(
        offers=[arms],
        names=[],
        number=day.number,
        made_at=np.full(count, date * DAY),
        offer=np.zeros(count, np.int64),
        index=day.arm,
        probabilities=np.tile(probabilities, (count, 1)),
        is_play=yes,
        group=np.full(count, NO_GROUP, np.int8),
        is_top=yes,
        is_first=yes,
        bucket=np.zeros(count, np.uint16),
        default=np.full(count, np.nan),
        context=none.astype(np.float32),
        labels=none.astype(np.int32),
        before=none,
        after=none,
        weights=none,
    )
    return Observations(rows, day.outcome, day.multiplicity, np.ones(count))

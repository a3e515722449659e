"""From recent offers and the accounts to prices, and from prices to distributions."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from longarm.learners.base import Among, Offer, Offers, padded
from longarm.learners.limits.prices import Array, chances, prices
from longarm.learners.limits.spending import Limit, Spending
from longarm.learners.policy import with_floor

_OPTIMISM = 1.0
"""Standard errors that are taken off an arm's expected loss, and off its expected costs."""
_EXPLORATION, _DOUBT = 0.02, 0.3
"""What trying worse arms may cost: shares of the spread between arms, and of the standard error."""
_PROBES = 2
"""After n values, each arm gets at least this over n of the traffic. Where the budget is tight, an
arm that once seemed expensive would otherwise never be tried again."""
_OUT_OF_REACH = 0.01
_TINY = 1e-100


class Terms(NamedTuple):
    limits: Mapping[str, Limit]
    caps: Mapping[str, float]
    """By arm. One that is not active has 0."""
    floor: float


class Forecast(NamedTuple):
    """Of one offer. Each array has a place for each of its arms."""

    arms: Sequence[str]
    losses: Array
    errors: Array
    metrics: dict[str, tuple[Array, Array]]
    """Each one's expected values, and their errors."""

    @property
    def hopes(self) -> Array:
        return self.losses - _OPTIMISM * self.errors

    def costs(self, name: str, limit: Limit) -> Array:
        """An arm of which less is known than of the others may be cheaper than it seems."""
        values, errors = self.metrics[name]
        costs: Array = limit.sign * values - _OPTIMISM * (errors - errors.min())
        return costs


Forecaster = Callable[[Offer, Collection[str]], Forecast]


@dataclass(frozen=True)
class Plan:
    terms: Terms
    forecast: Forecaster
    loss_unit: float
    probing: float
    """The share that is spread evenly."""
    prices: Mapping[str, float]
    """The loss that each metric is worth, for one more of it on its worse side."""
    out_of_reach: Collection[str]
    """The metrics that no mix of arms is expected to bring to their target."""

    def distributions(self, offers: Offers) -> Array:
        return padded(self.among(offer)(range(len(offer.arms))) for offer in offers)

    def among(self, offer: Offer) -> Among:
        own, limits = self.forecast(offer, self.prices), self.terms.limits
        priced = sum(price * own.costs(name, limits[name]) for name, price in self.prices.items())
        scores = (own.hopes + priced)[None] / self.loss_unit
        caps = np.array([[self.terms.caps.get(arm) or 1.0 for arm in own.arms]])
        return lambda places: with_floor(
            chances(scores[:, places], caps[:, places])[0], self.probing
        ).tolist()


def make_plan(
    terms: Terms, spending: Mapping[str, Spending], sample: Sequence[Forecast], forecast: Forecaster
) -> Plan | None:
    """None where the sample tells nothing of these limits."""
    names = [name for name in terms.limits if sample and name in sample[-1].metrics]
    sample = [
        one
        for one in sample
        if one.metrics.keys() >= set(names) and any(terms.caps.get(arm, 1) for arm in one.arms)
    ]
    if not (names and sample):
        return None
    caps = _table([[terms.caps.get(arm, 1.0) for arm in one.arms] for one in sample])
    hopes, errors = _table([one.hopes for one in sample]), _table([one.errors for one in sample])
    present = caps > 0
    arms = present.sum(axis=1).mean()
    seen = max(spending.get(name, Spending()).count for name in names)
    probing = float(_PROBES * arms / (_PROBES * arms + seen + 1))
    floor = 1 - (1 - terms.floor) * (1 - probing)
    cost_of_trying = _EXPLORATION * _spread(hopes, present) + _DOUBT * np.median(errors[present])
    loss_unit = float(cost_of_trying / arms + _TINY)

    excesses, scales = [], []
    for name in names:
        limit = terms.limits[name]
        costs = _table([one.costs(name, limit) for one in sample])
        even = costs.mean(axis=1, keepdims=True, where=present)
        unit = min(_spread(costs, present) or np.inf, abs(limit.value) or np.inf, 1 / _TINY)
        target = spending.get(name, Spending()).target(limit)
        excesses.append((costs + floor * (even - costs) - target) / unit)
        scales.append((1 - floor) * loss_unit / unit)
    gaps = (hopes - hopes.min(axis=1, keepdims=True, where=present, initial=np.inf)) * present
    found, left = prices(gaps / loss_unit, np.array(excesses), caps)
    return Plan(
        terms,
        forecast,
        loss_unit,
        probing,
        dict(zip(names, (found * scales).tolist(), strict=True)),
        [name for name, excess in zip(names, left, strict=True) if excess > _OUT_OF_REACH],
    )


def _table(rows: Sequence[Sequence[float] | Array]) -> Array:
    table = np.zeros((len(rows), max(map(len, rows))))
    for at, row in enumerate(rows):
        table[at, : len(row)] = row
    return table


def _spread(values: Array, present: NDArray[np.bool_]) -> float:
    """The mean distance between an offer's best arm and its worst."""
    highest = values.max(axis=1, where=present, initial=-np.inf)
    return float((highest - values.min(axis=1, where=present, initial=np.inf)).mean())

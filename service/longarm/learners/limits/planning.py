"""From recent offers and the accounts to prices, and from prices to distributions."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from longarm.learners.base import Offer
from longarm.learners.limits.prices import Array, chances, prices
from longarm.learners.limits.spending import Limit, Spending

_OPTIMISM = 1.0
"""Standard errors that are taken off an arm's expected loss."""
_EXPLORATION, _DOUBT = 0.02, 0.3
"""What trying worse arms may cost: shares of the spread between arms, and of the standard error."""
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
    metrics: dict[str, Array]

    @property
    def hopes(self) -> Array:
        return self.losses - _OPTIMISM * self.errors


Forecaster = Callable[[Offer, Collection[str]], Forecast]


@dataclass(frozen=True)
class Plan:
    terms: Terms
    forecast: Forecaster
    loss_unit: float
    prices: Mapping[str, float]
    """The loss that one more of each metric is worth. It is negative where more is better."""
    out_of_reach: Collection[str]
    """The metrics that no mix of arms is expected to bring to their target."""

    def distributions(self, offers: Sequence[Offer]) -> list[Sequence[float]]:
        found = []
        for offer in offers:
            own = self.forecast(offer, self.prices)
            scores = own.hopes + sum(price * own.metrics[n] for n, price in self.prices.items())
            caps = np.array([[self.terms.caps.get(arm) or 1.0 for arm in own.arms]])
            found.append(chances(scores[None] / self.loss_unit, caps)[0].tolist())
        return found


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
    cost_of_trying = _EXPLORATION * _spread(hopes, present) + _DOUBT * np.median(errors[present])
    loss_unit = float(cost_of_trying / present.sum(axis=1).mean() + _TINY)

    excesses, scales = [], []
    for name in names:
        limit = terms.limits[name]
        costs = limit.sign * _table([one.metrics[name] for one in sample])
        even = costs.mean(axis=1, keepdims=True, where=present)
        unit = min(_spread(costs, present) or np.inf, abs(limit.value) or np.inf, 1 / _TINY)
        target = spending.get(name, Spending()).target(limit)
        excesses.append((costs + terms.floor * (even - costs) - target) / unit)
        scales.append(limit.sign * (1 - terms.floor) * loss_unit / unit)
    gaps = (hopes - hopes.min(axis=1, keepdims=True, where=present, initial=np.inf)) * present
    found, left = prices(gaps / loss_unit, np.array(excesses), caps)
    return Plan(
        terms,
        forecast,
        loss_unit,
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

"""Sets the metrics' prices from recent offers and the accounts, and turns prices into choices."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from longarm.common.arrays import padded
from longarm.learners.base import SubsetDistribution
from longarm.learners.limits.prices import Array, inverse_gap_probabilities, prices
from longarm.learners.limits.spending import Balance
from longarm.learners.limits.usage import Limit
from longarm.learners.offers import Offer, Offers
from longarm.learners.policy import with_floor

_OPTIMISM = 1.0
"""Standard errors that are taken off an arm's expected loss, and off its expected costs."""
_SPREAD_SHARE, _UNCERTAINTY_SHARE = 0.0075, 0.15
"""Exploration may cost these shares of the spread between arms and of the median standard error."""
_PROBES = 2
"""After n values, each arm gets at least this over n of the traffic. Where the budget is tight, an
arm that once seemed expensive would otherwise never be tried again."""
_OUT_OF_REACH = 0.01
_TINY = 1e-100


class Constraints(NamedTuple):
    limits: Mapping[str, Limit]
    caps: Mapping[str, float]
    """Each arm's greatest share of the traffic. An arm that is not active has 0."""
    floor: float


class AccountSnapshot(NamedTuple):
    """The state of one limited metric at the end of a block."""

    limit: Limit
    balance: Balance
    values: int
    """The number of values that the metric's model has learned."""


class Forecast(NamedTuple):
    """Predictions for one offer or for several. The last axis of each array runs over the arms."""

    arms: Sequence[Any]
    """The arms' names, shaped like the arrays."""
    losses: Array
    errors: Array
    metrics: dict[str, Array]
    """For each metric, the expected measures stacked on their standard errors."""
    is_backup: bool = False

    def row(self, at: int, is_backup: bool) -> "Forecast":
        metrics = {name: one[:, at] for name, one in self.metrics.items()}
        return Forecast(self.arms[at], self.losses[at], self.errors[at], metrics, is_backup)

    @property
    def optimistic_losses(self) -> Array:
        return self.losses - _OPTIMISM * self.errors

    def costs(self, name: str, limit: Limit) -> Array:
        """Returns the expected costs, lowered for arms that are less certain than the others."""
        values, errors = self.metrics[name]
        least = errors.min(axis=-1, keepdims=True, where=errors > 0, initial=errors.max())
        costs: Array = limit.side * values - _OPTIMISM * (errors - least)
        return costs


Forecaster = Callable[[Offers, Collection[str]], Forecast]


@dataclass(frozen=True)
class LimitPlan:
    constraints: Constraints
    forecast: Forecaster
    loss_unit: float
    probing: float
    """The share that is spread evenly."""
    prices: Mapping[str, float]
    """For each metric, the loss that one more unit on its worse side is worth."""
    out_of_reach: Collection[str]
    """The metrics that no mix of arms is expected to bring to their target."""

    def distributions(self, offers: Offers) -> Array:
        if not len(offers):
            return np.zeros((0, 0))
        scores, caps = self._scores(offers)
        return with_floor(
            inverse_gap_probabilities(scores, caps), self.probing, np.count_nonzero(caps, axis=1)
        )

    def among(self, offer: Offer) -> SubsetDistribution:
        scores, caps = self._scores(Offers.of([offer]))
        return lambda places: with_floor(
            inverse_gap_probabilities(scores[:, places], caps[:, places])[0], self.probing
        ).tolist()

    def _scores(self, offers: Offers) -> tuple[Array, Array]:
        """Returns each arm's loss plus its priced costs, and each arm's cap."""
        own, (limits, caps, _) = self.forecast(offers, self.prices), self.constraints
        priced = sum(price * own.costs(name, limits[name]) for name, price in self.prices.items())
        most = offers.by_arm_set(lambda arms: [caps.get(arm.name) or 1.0 for arm in arms])
        return (own.optimistic_losses + priced) / self.loss_unit, most


def make_plan(
    constraints: Constraints,
    accounts: Mapping[str, AccountSnapshot],
    sample: Sequence[Forecast],
    forecast: Forecaster,
) -> LimitPlan | None:
    """Returns None if the sample has no forecasts for these limits."""
    names = [
        name
        for name, limit in constraints.limits.items()
        if sample and name in sample[-1].metrics and limit.measures_like(accounts[name].limit)
    ]
    sample = [
        one
        for one in sample
        if one.metrics.keys() >= set(names)
        and any(constraints.caps.get(arm, 1) for arm in one.arms)
    ]
    if not (names and sample):
        return None
    caps = padded([[constraints.caps.get(arm, 1.0) for arm in one.arms] for one in sample])
    losses = padded([one.optimistic_losses for one in sample])
    errors = padded([one.errors for one in sample])
    present = caps > 0
    arms = present.sum(axis=1).mean()
    seen = max(accounts[name].values for name in names)
    probing = float(_PROBES * arms / (_PROBES * arms + seen + 1))
    floor = 1 - (1 - constraints.floor) * (1 - probing)
    cost_of_trying = _SPREAD_SHARE * _spread(losses, present) + _UNCERTAINTY_SHARE * np.median(
        errors[present]
    )
    loss_unit = float(cost_of_trying / arms + _TINY)

    attempts = len(sample) / max(sum(not one.is_backup for one in sample), 1)
    excesses, scales = [], []
    for name in names:
        limit = constraints.limits[name]
        costs = padded([one.costs(name, limit) for one in sample])
        even = costs.mean(axis=1, keepdims=True, where=present)
        unit = min(_spread(costs, present) or np.inf, abs(limit.bound) or np.inf, 1 / _TINY)
        kept, balance, _ = accounts[name]
        target = (balance if limit.shares_account(kept) else Balance()).target(limit, attempts)
        excesses.append((costs + floor * (even - costs) - target) / unit)
        scales.append((1 - floor) * loss_unit / unit)
    gaps = (losses - losses.min(axis=1, keepdims=True, where=present, initial=np.inf)) * present
    found, left = prices(gaps / loss_unit, np.array(excesses), caps)
    return LimitPlan(
        constraints,
        forecast,
        loss_unit,
        probing,
        dict(zip(names, (found * scales).tolist(), strict=True)),
        [name for name, excess in zip(names, left, strict=True) if excess > _OUT_OF_REACH],
    )


def _spread(values: Array, present: NDArray[np.bool_]) -> float:
    """The mean distance between an offer's best arm and its worst."""
    highest = values.max(axis=1, where=present, initial=-np.inf)
    return float((highest - values.min(axis=1, where=present, initial=np.inf)).mean())

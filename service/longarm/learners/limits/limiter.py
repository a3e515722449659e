"""Keeps a model and an account for each limited metric, and a sample of offers to plan on."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from msgspec import convert

from longarm.learners.auto import Auto
from longarm.learners.base import State
from longarm.learners.limits.planning import (
    AccountSnapshot,
    Constraints,
    Forecast,
    LimitPlan,
    make_plan,
)
from longarm.learners.limits.prices import Array
from longarm.learners.limits.spending import Spending
from longarm.learners.limits.usage import Limit, Usage
from longarm.learners.offers import Arm, Offers
from longarm.learners.outcomes import Outcome, Outcomes
from longarm.learners.policy import Policy

_BLOCK = 32
"""The number of values between two plans. The first plans come sooner."""
_SAMPLED_OFFERS, _SAMPLED_ARMS = 192, 4_096
_EARLY_VALUES, _SAMPLED_SHARE = 1_024, 0.25
"""After a metric's first values, only this share of the offers enter the sample."""
_GOLDEN_RATIO = 1.618033988749895
"""Its multiples select offers evenly, without lining up with any cycle in the traffic."""


class Limiter:
    def __init__(self, objective: Policy) -> None:
        self._objective = objective
        self._models: dict[str, Policy] = {}
        self.spending: dict[str, Spending] = {}
        self._sample: list[Forecast] = []
        self._count = 0
        self._planned_on: tuple[dict[str, AccountSnapshot], int] = {}, 0
        """The accounts, and the length of the sample, at the end of the last block."""
        self._plan: LimitPlan | None = None

    def samples(self, usage: Usage) -> bool:
        """Whether `learn` may add this offer to the sample, which needs a costly forecast."""
        if not (new := [name for name, one in usage.values.items() if one.before is None]):
            return False
        is_early = any(self._models[n].updates < _EARLY_VALUES for n in new if n in self._models)
        return is_early or self._count * _GOLDEN_RATIO % 1 < _SAMPLED_SHARE

    def learn(self, usage: Usage) -> None:
        if not isinstance(self._objective.learner, Auto):
            return
        samples, arm, current = (
            self.samples(usage),
            usage.choice.arm.name,
            self._follow_limits(usage),
        )
        measures = {
            name: self.spending[name].add(usage, usage.values.get(name))
            for name in (current if usage.serial else ())
        }
        new = {
            name: value
            for name, value in usage.values.items()
            if value.before is None and name in self.spending
            if value.after != value.default or not self.spending[name].distrusts_default(arm)
        }
        if not new:
            return
        if samples:
            self._add_to_sample(usage, {name: measures[name] for name in new if name in measures})
        for name, value in new.items():
            if (spending := self.spending[name]).thinning.keeps(arm, value.weight):
                outcome = Outcome(usage.choice, spending.limit.measure(value.after))
                self._models[name].learn(Outcomes.of([outcome]))
        self._count += 1
        if self._count % (_BLOCK if self._count > _SAMPLED_OFFERS else _BLOCK // 4) == 0:
            self._end_block()

    def forget(self, contexts: Sequence[Mapping[str, Any] | None], arms: Sequence[Arm]) -> None:
        for model in self._models.values():
            model.learner.forget(contexts, arms)

    def plan(self, constraints: Constraints) -> LimitPlan | None:
        if self._plan is None or self._plan.constraints != constraints:
            accounts, length = self._planned_on
            self._plan = make_plan(constraints, accounts, self._sample[:length], self._forecast)
        return self._plan

    def dump(self) -> State | None:
        if not (self._count or self.spending):
            return None
        return {
            "models": {name: model.dump() for name, model in self._models.items()},
            "spending": self.spending,
            "sample": self._sample,
            "count": self._count,
            "planned_on": self._planned_on,
        }

    def restore(self, state: State | None) -> None:
        if state is None:
            return
        for name, dumped in state["models"].items():
            self._models[name] = self._blank_model()
            self._models[name].restore(dumped)
        self.spending = convert(state["spending"], dict[str, Spending])
        self._planned_on = convert(state["planned_on"], tuple[dict[str, AccountSnapshot], int])
        self._sample, self._count = [Forecast(*one) for one in state["sample"]], state["count"]

    def _follow_limits(self, usage: Usage) -> list[str]:
        """Starts a new account for each limit that has changed.

        Returns the metrics whose current account covers this decision.
        """
        limits = {name: limit for name, limit in usage.limits.items() if limit}
        if usage.serial >= max((one.latest for one in self.spending.values()), default=0):
            for name in self.spending.keys() - limits.keys():
                del self.spending[name]
                self._drop_model(name)
            for name, limit in limits.items():
                self._set_limit(name, limit, usage)
        return [
            name
            for name, limit in limits.items()
            if name in self.spending and limit.shares_account(self.spending[name].limit)
        ]

    def _set_limit(self, name: str, limit: Limit, usage: Usage) -> None:
        old = self.spending.get(name)
        if old and not limit.measures_like(old.limit):
            self._drop_model(name)
        if not (old and limit.shares_account(old.limit) and (old.arms or not usage.serial)):
            self.spending[name] = Spending(limit, usage.made_at, usage.serial)
        if name not in self._models:
            self._models[name] = self._blank_model()

    def _drop_model(self, name: str) -> None:
        del self._models[name]
        for forecast in self._sample:
            forecast.metrics.pop(name, None)
        self._plan = None

    def _add_to_sample(self, usage: Usage, measures: Mapping[str, float]) -> None:
        choice, version = usage.choice, usage.policy_version
        forecast = self._forecast(Offers.of([choice.offer]), self._models).row(0, usage.is_backup)
        waited = 0.0 if version is None else max(1 - version / max(self._objective.updates, 1), 0)
        for name, measure in measures.items():
            spending, learned = self.spending[name], self._models[name].updates
            expected = spending.limit.side * forecast.costs(name, spending.limit).item(choice.index)
            known = expected if learned > _BLOCK else None
            spending.note_error(measure, known, usage.values[name].weight, waited * learned)
        self._sample.append(forecast)

    def _end_block(self) -> None:
        fitting = _SAMPLED_ARMS // max((len(one.arms) for one in self._sample), default=1)
        # While the models still move fast, older forecasts would mislead.
        del self._sample[: -min(_SAMPLED_OFFERS, fitting, self._count // 4)]
        accounts = {}
        for name, spending in self.spending.items():
            spending.fade()
            values = self._models[name].updates
            accounts[name] = AccountSnapshot(spending.limit, spending.balance(), values)
        self._planned_on, self._plan = (accounts, len(self._sample)), None

    def _blank_model(self) -> Policy:
        objective = self._objective
        assert isinstance(objective.learner, Auto)
        return Policy(objective.learner.blank(), objective.seed)

    def _forecast(self, offers: Offers, metrics: Collection[str]) -> Forecast:
        def of(policy: Policy) -> Array:
            assert isinstance(policy.learner, Auto)
            return policy.learner.forecast(offers)

        names = [[arm.name for arm in arms] for arms in offers.arms]
        costs = {name: of(self._models[name]) for name in metrics}
        losses, errors = of(self._objective)
        return Forecast(names, losses, errors, costs)

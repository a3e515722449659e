"""A model and an account of each limited metric, and a sample of the latest offers to plan on."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from msgspec import convert

from longarm.learners.auto import Auto
from longarm.learners.base import Arm, Choice, Offer, Outcome, Outcomes, State
from longarm.learners.limits.planning import Forecast, Plan, Terms, make_plan
from longarm.learners.limits.prices import Array
from longarm.learners.limits.spending import Spending
from longarm.learners.policy import Policy

_BLOCK = 32
"""Decisions between two plans. The first plans come sooner."""
_SAMPLED_OFFERS, _SAMPLED_ARMS = 192, 4_096


class Limiter:
    def __init__(self, objective: Policy) -> None:
        self._objective = objective
        self._models: dict[str, Policy] = {}
        self.spending: dict[str, Spending] = {}
        self._sample: list[Forecast] = []
        self._count = 0
        self._planned_on: tuple[dict[str, Spending], int] = {}, 0
        """The accounts, and the length of the sample, at the end of the last block."""
        self._plan: Plan | None = None

    def learn(
        self,
        choice: Choice,
        policy_version: int | None,
        limits: Mapping[str, float],
        before: Mapping[str, float],
        after: Mapping[str, float],
    ) -> None:
        """A decision's values, new or changed, with the limits that held when it was made."""
        if not isinstance(self._objective.learner, Auto):
            return
        for name in limits.keys() & before.keys() & self.spending.keys():
            more = after[name] - before[name]
            self.spending[name] = self.spending[name].then(Spending(total=more, surprise=more))
        if not (new := [name for name in limits if name in after and name not in before]):
            return
        self._models = {name: self._model(name) for name in limits}
        self.spending = {name: self.spending.get(name, Spending()) for name in limits}
        forecast, updates = self._forecast(choice.offer, limits), self._objective.updates
        waited = 0.0 if policy_version is None else max(1 - policy_version / max(updates, 1), 0)
        for name in new:
            model, value = self._models[name], after[name]
            values, _ = forecast.metrics[name]
            expected = values.item(choice.index) if model.updates > _BLOCK else value
            spent = Spending.of(value, limits[name], expected, waited * model.updates)
            self.spending[name] = self.spending[name].then(spent)
            model.learn(Outcomes.of([Outcome(choice, value)]))
        self._add_to_sample(forecast)

    def forget(self, contexts: Sequence[Mapping[str, Any] | None], arms: Sequence[Arm]) -> None:
        for model in self._models.values():
            model.learner.forget(contexts, arms)

    def plan(self, terms: Terms) -> Plan | None:
        if self._plan is None or self._plan.terms != terms:
            spending, length = self._planned_on
            self._plan = make_plan(terms, spending, self._sample[:length], self._forecast)
        return self._plan

    def dump(self) -> State | None:
        return (
            {
                "models": {name: model.dump() for name, model in self._models.items()},
                "spending": self.spending,
                "sample": self._sample,
                "count": self._count,
                "planned_on": self._planned_on,
            }
            if self._count
            else None
        )

    def restore(self, state: State | None) -> None:
        if state is None:
            return
        for name, dumped in state["models"].items():
            self._models[name] = self._model(name)
            self._models[name].restore(dumped)
        self.spending = convert(state["spending"], dict[str, Spending])
        self._planned_on = convert(state["planned_on"], tuple[dict[str, Spending], int])
        self._sample, self._count = [Forecast(*one) for one in state["sample"]], state["count"]

    def _add_to_sample(self, forecast: Forecast) -> None:
        self._sample.append(forecast)
        self._count += 1
        if self._count % (_BLOCK if self._count > _SAMPLED_OFFERS else _BLOCK // 4) == 0:
            fitting = _SAMPLED_ARMS // max(len(one.arms) for one in self._sample)
            # While the models still move fast, older forecasts would mislead.
            del self._sample[: -min(_SAMPLED_OFFERS, fitting, self._count // 4)]
            self._planned_on, self._plan = (dict(self.spending), len(self._sample)), None

    def _model(self, name: str) -> Policy:
        objective = self._objective
        assert isinstance(objective.learner, Auto)
        return self._models.get(name) or Policy(objective.learner.blank(), objective.seed)

    def _forecast(self, offer: Offer, metrics: Collection[str]) -> Forecast:
        def of(policy: Policy) -> tuple[Array, Array]:
            assert isinstance(policy.learner, Auto)
            expected, errors = policy.learner.forecast(offer)
            return expected, errors

        costs = {name: of(self._model(name)) for name in metrics}
        return Forecast([arm.name for arm in offer.arms], *of(self._objective), costs)

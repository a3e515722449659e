"""Learns how far a context and an arm's features move the loss from that arm's own mean.

Each outcome is used once, as its prediction plus its clipped residual. That is the one-pass Huber
update of Hvt-UCB, kept as sums so that the prior can be revised afterwards.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from longarm.learners.auto.context import regression
from longarm.learners.auto.context.feature_tracker import Feature, FeatureTracker
from longarm.learners.auto.context.features import flatten
from longarm.learners.auto.context.huber import Huber
from longarm.learners.auto.context.moments import Moments
from longarm.learners.auto.context.predictor import Predictor
from longarm.learners.auto.context.terms import Term, Terms, admitted
from longarm.learners.auto.exploration import Array
from longarm.learners.auto.noise import Noise
from longarm.learners.auto.snapshots import revive, snapshot
from longarm.learners.auto.warm_up import Scaler, clip
from longarm.learners.base import Arm, Offer, State

_TRIAL_OUTCOMES = 512
_MOST_REPLACED = 8
_MOST_HELD = 12
_ARMS_TRACKED = 5


class Situation(NamedTuple):
    """The terms' values for one played arm, and what they predict."""

    values: Sequence[float] = ()
    effect: float = 0.0
    variance: float = 0.0


_PLAIN = Situation()


class ContextModel:
    def __init__(self) -> None:
        self._context_features, self._arm_features = FeatureTracker(), FeatureTracker()
        self._terms = Terms()
        self._moments = Moments()
        self._relevance = regression.least_relevance(outcomes=0, terms=1)
        self._huber = Huber()
        self._noise_variance = 1.0
        self._new_arms: list[str] = []
        self._new_rows: list[list[float]] = []
        self._held: list[list[Any]] = []
        self._trials = 0
        self._cached_predictor: Predictor | None = None

    @property
    def is_in_use(self) -> bool:
        return len(self._terms) > 1

    def effects(
        self, context: Mapping[str, Any] | None, arms: Sequence[Arm]
    ) -> tuple[Array, Array]:
        """The mean and the variance of each arm's effect."""
        values = self._terms.values(flatten(context), [flatten(arm.features) for arm in arms])
        return self._predictor().predict([arm.name for arm in arms], values)

    def stakes(self, context: Mapping[str, Any] | None, arms: Sequence[Arm]) -> float:
        """How far the average arm's effect is from the best."""
        if not self.is_in_use:
            return 0.0
        effects, _ = self.effects(context, arms)
        return float(effects.mean() - effects.min())

    def hold(self, offer: Offer, arm: Arm, loss: float) -> None:
        """Keep an outcome from before there was a scaler. Unplayed arms show their scales too."""
        if offer.context or arm.features:
            for other in offer.arms[:_ARMS_TRACKED]:
                self._arm_features.observe(flatten(other.features))
            self._context_features.observe(flatten(offer.context))
            latest = [arm.name, flatten(offer.context), flatten(arm.features), loss]
            self._held = [*self._held, latest][-_MOST_HELD:]

    def start(self, scaler: Scaler, noise: Noise) -> None:
        self._change_terms(0)
        if self.is_in_use:
            for arm, of_context, of_arm, loss in self._held:
                values = self._terms.values(of_context, [of_arm])[0].tolist()
                self._new_arms.append(arm)
                self._new_rows.append([*values, clip(scaler.measure(loss), noise.radius)])
        self._held = []

    def meet(self, context: Mapping[str, Any] | None, arm: Arm) -> Situation:
        """Note the features of an outcome's decision."""
        if not (context or arm.features or self.is_in_use):
            return _PLAIN
        of_context, of_arm = flatten(context), flatten(arm.features)
        self._context_features.observe(of_context)
        self._arm_features.observe(of_arm)
        if not self.is_in_use:
            return _PLAIN
        values = self._terms.values(of_context, [of_arm])
        effects, variances = self._predictor().predict([arm.name], values)
        return Situation(values[0].tolist(), effects.item(), variances.item())

    def observe(
        self, arm: str, situation: Situation, expected: float, residual: float, radius: float
    ) -> None:
        """The loss waits for the next review, so that until then no prediction changes."""
        if situation.values:
            self._new_arms.append(arm)
            self._new_rows.append(
                [*situation.values, expected + self._huber.step(residual, radius)]
            )

    def review(self, noise: Noise, doubt: float) -> dict[str, float]:
        """Refit. Returns how much more of each arm's past losses the features now explain."""
        if not self.is_in_use:
            self._change_terms(noise.outcomes)
            return {}
        before = self._predictor()
        self._moments.add(self._new_arms, np.array(self._new_rows))
        self._new_arms, self._new_rows = [], []
        self._moments.forget(doubt / max(1.0, before.freedom_per_group))
        explained_before = before.explained(self._moments)

        self._noise_variance = noise.bounded(self._huber.variance)
        self._relevance = regression.revised_relevance(
            before.fit, self._terms.fields, self._noise_variance, self._moments.outcomes
        )
        self._change_terms(noise.outcomes)
        self._cached_predictor = None
        explained = self._predictor().explained(self._moments)
        return {arm: explained[arm] - explained_before[arm] for arm in explained}

    def _change_terms(self, outcomes: int) -> None:
        """Admit new terms. If some must wait, then now and then the least useful make way."""
        if not (self._context_features.counts or self._arm_features.counts):
            return
        terms = self._terms
        candidates = terms.candidates(
            self._context_features.regulars(), self._arm_features.regulars()
        )
        kept = list(range(len(terms)))
        if outcomes // _TRIAL_OUTCOMES > self._trials:
            self._trials = outcomes // _TRIAL_OUTCOMES
            if waiting := len(candidates) - len(admitted(candidates, len(terms))):
                useless = self._predictor().useless_terms()[: min(waiting, _MOST_REPLACED)]
                kept = [index for index in kept if index not in useless]
                turn = self._trials * _MOST_REPLACED % len(candidates)
                candidates = candidates[turn:] + candidates[:turn]
        added = admitted(candidates, len(kept))
        if added or len(kept) < len(terms):
            self._terms = Terms([*(terms.all[index] for index in kept), *added])
            self._moments.rearrange(kept, len(added))
            least = regression.least_relevance(self._moments.outcomes, len(self._terms))
            fresh = least.repeat(len(added), axis=1)
            self._relevance = np.hstack([self._relevance[:, kept], fresh])
            self._cached_predictor = None

    def _predictor(self) -> Predictor:
        if self._cached_predictor is None:
            relevance = self._relevance.copy()
            relevance[regression.OWN] *= self._terms.may_differ_by_arm
            self._cached_predictor = Predictor(self._moments, relevance, self._noise_variance)
        return self._cached_predictor

    def dump(self) -> State:
        return {
            "trackers": [snapshot(self._context_features), snapshot(self._arm_features)],
            "terms": [[list(term.context), list(term.arm)] for term in self._terms.all[1:]],
            "huber": snapshot(self._huber),
            "moments": self._moments.dump(),
            "relevance": self._relevance.copy(),
            "noise_variance": self._noise_variance,
            "new_arms": list(self._new_arms),
            "new_rows": np.array(self._new_rows),
            "held": list(self._held),
            "trials": self._trials,
        }

    def restore(self, state: State) -> None:
        self._context_features, self._arm_features = (
            revive(FeatureTracker, s) for s in state["trackers"]
        )
        terms = (Term(Feature(*context), Feature(*arm)) for context, arm in state["terms"])
        self._terms = Terms([Term(), *terms])
        self._moments = Moments.restored(state["moments"], len(self._terms))
        self._huber = revive(Huber, state["huber"])
        self._relevance = state["relevance"].copy()
        self._noise_variance = state["noise_variance"]
        self._new_arms, self._new_rows = list(state["new_arms"]), state["new_rows"].tolist()
        self._held = list(state["held"])
        self._trials = state["trials"]
        self._cached_predictor = None

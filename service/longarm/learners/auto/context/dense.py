"""The common features' effects, linear or not: sums of products of terms, in a few groups.

The arms that are played most have a group each, and the rest share group 0. The basis is chosen
again now and then. The sample's outcomes are then summed anew, and the older sums are projected.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from longarm.learners.auto.arrays import TINY, Array, Indices, find
from longarm.learners.auto.constants import C
from longarm.learners.auto.context import regression
from longarm.learners.auto.context.basis import Basis, chosen
from longarm.learners.auto.context.huber import Huber
from longarm.learners.auto.context.sample import BASE, DEVIATION, LOSS, WEIGHT, Sample
from longarm.learners.randomness import Randomness

MAX_GROUPS = 32


@dataclass
class Dense:
    basis: Basis = field(default_factory=Basis)
    sample: Sample = field(default_factory=Sample)
    groups: dict[str, int] = field(default_factory=dict)
    moments: Array = field(default_factory=lambda: np.zeros((1, 2, 2)))
    priors: Array = field(default_factory=lambda: np.ones((2, 1)))
    outcomes: int = 0
    summed: int = 0
    """How many of them the moments hold."""
    rebuilt: int = 0
    """How many there were when the basis was chosen."""
    misses: float = TINY**2
    """The mean squared error of recent predictions."""
    stakes: float = 0.0
    """What the context gains over the best fixed arm, in standard deviations of the noise."""
    spread: float = 0.0
    """The standard deviation of an arm's losses, the context's effect included."""

    @cached_property
    def fit(self) -> regression.Fit:
        return regression.fit(self.moments, self.priors, self.basis.of_arm)

    @property
    def noise(self) -> float:
        """A fit can pass through a few rare spikes, so its own errors may flatter it."""
        return max(self.fit.noise, self.misses / 2)

    @property
    def weight(self) -> float:
        return float(self.moments[:, 0, 0].sum())

    @property
    def is_due(self) -> bool:
        # While the features decide nothing, there is no hurry.
        is_urgent = self.stakes > C.stakes or self.basis.of_arm.any()
        interval = min(C.refit * self.weight, C.medium / 2) * (1 if is_urgent else 3)
        return self.outcomes - self.summed >= interval

    def count(self, residuals: Array) -> None:
        self.outcomes += len(residuals)
        gain = len(residuals) / min(self.outcomes, C.medium)
        self.misses += gain * (float(np.mean(residuals**2)) + TINY**2 - self.misses)

    def groups_of(self, arms: Sequence[str]) -> Indices:
        return np.array([self.groups.get(arm, 0) for arm in arms], np.int64)

    @cached_property
    def typical(self) -> Array:
        """By group, the mean of each term."""
        return self.moments[:, 0, :-1] / np.maximum(self.moments[:, :1, 0], 1e-9)

    def effects(self, terms: Array, groups: Indices) -> Array:
        """Without the constant: the arm's own mean holds that, and is what follows its drift."""
        effects: Array = np.vecdot(terms[:, 1:], self.fit.coefficients[groups, 1:])
        return effects

    def usual_effects(self) -> Array:
        """By group, over its outcomes."""
        return self.effects(self.typical, np.arange(len(self.moments)))

    def doubts(self, terms: Array, groups: Indices) -> Array:
        """In units of the noise. It is 0 at the terms that an arm is usually played with."""
        unusual = terms - self.typical[groups]
        unusual[:, 0] = 0
        order, spread = groups.argsort(kind="stable"), []
        unusual, ends = unusual[order, None], np.bincount(groups).cumsum().tolist()
        for start, end, covariance in zip([0, *ends], ends, self.fit.covariances, strict=False):
            spread.append(unusual[start:end] @ covariance)
        doubts = np.empty(len(groups))
        doubts[order] = np.vecdot(np.concatenate(spread), unusual)[:, 0]
        return np.maximum(doubts, 0)

    def refit(self, huber: Huber, familiarity: float, randomness: Randomness) -> dict[str, float]:
        """Gives how much more of each arm's past losses the features now explain."""
        basis, _ = self.basis, self.fit  # The last fit must be made before the moments change.
        if len(basis.keys):
            last = replace(self.fit, noise=self.noise)
            self.priors = regression.revised_priors(last, basis, familiarity, self.weight)
        self.moments += self._sums(basis.terms(self._columns(self.outcomes - self.summed)))
        vars(self).pop("typical", None)
        self.summed, usual = self.outcomes, self.usual_effects()
        before = {arm: usual[group] for arm, group in self.groups.items()}
        if self.outcomes >= min(C.growth * self.rebuilt, self.rebuilt + C.long):
            before = self._rebuild(huber, familiarity, randomness.generator()) | before
        del self.fit
        vars(self).pop("typical")

        predicted = self.basis.terms(self._columns(C.short)) @ self.fit.coefficients[1:].T
        if self.groups:
            gain = predicted.mean(axis=0).min() - predicted.min(axis=1).mean()
            self.stakes = float(gain / self.noise**0.5)
        counts, totals = np.maximum(self.moments[:, 0, 0], 1e-9), self.moments[:, 0, -1]
        squares = np.sum(self.moments[:, -1, -1] - totals**2 / counts)
        self.spread, usual = float(max(squares, 0) / counts.sum()) ** 0.5, self.usual_effects()
        return {arm: float(usual[group] - before[arm]) for arm, group in self.groups.items()}

    def forget(self, doubt: float) -> None:
        """The doubt is spread over the coefficients that the outcomes determine."""
        kept = 1 / (1 + doubt * self.weight / max(self.fit.freedom.sum(), 1))
        self.moments *= kept
        self.sample.figures[: len(self.sample.arms) - self.outcomes + self.summed, WEIGHT] *= kept
        vars(self).pop("typical", None)
        del self.fit

    def _columns(self, count: int) -> Array:
        return self.basis.columns(self.basis.scaled(self.sample.table.last_rows(count)))

    def _sums(self, terms: Array) -> Array:
        """Of the latest outcomes, whose terms these are."""
        figures = self.sample.figures[-len(terms) :]
        rows = np.column_stack([terms, figures[:, LOSS]]) * np.sqrt(figures[:, [WEIGHT]])
        groups = self.groups_of(self.sample.arms[-len(terms) :])
        members = (rows[groups == group] for group in range(len(self.groups) + 1))
        return np.array([own.T @ own for own in members])

    def _rebuild(
        self, huber: Huber, familiarity: float, rng: np.random.Generator
    ) -> dict[str, float]:
        """Gives what the last fit explained of the outcomes of arms that get a group only now."""
        last, last_groups, sample = self.basis, self.groups, self.sample
        columns, coefficients = self._columns(C.long), self.fit.coefficients
        last_terms = last.terms(columns)
        older = self.moments - self._sums(last_terms)
        # Early outcomes were clipped before the noise was known, so all are clipped again.
        bases = sample.figures[:, BASE]
        effects = np.vecdot(last_terms, coefficients[self.groups_of(sample.arms)]) - bases
        residuals = huber.residuals(sample.figures[:, DEVIATION], effects)
        sample.figures[:, LOSS] = bases + effects + residuals

        relevance = (last.slopes(columns[-C.short :], coefficients) ** 2).mean(axis=(0, 1))
        used = self.fit.freedom[:, last.fields == -1].sum(axis=1) / [1, max(1, len(last_groups))]
        landmarks = int(min(C.block / 2 + C.spacing * used.max(), C.landmarks))
        basis = self.basis = chosen(sample.table, last, relevance, landmarks, rng)
        # An arm keeps its group while there is room, since its sums reach beyond the sample.
        busiest = [arm for arm, count in Counter(sample.arms).most_common() if count > 1]
        names = list(dict.fromkeys([*busiest, *last_groups]))[:MAX_GROUPS]
        self.groups = {arm: group for group, arm in enumerate(names, 1)}
        terms = basis.terms(self._columns(C.long))
        self.moments = self._sums(terms)
        if self.outcomes > C.long:
            # Each new term as a sum of the old ones, as nearly as the sample shows.
            gram = last_terms.T @ last_terms + 1e-3 * np.eye(last.size)
            change = np.zeros((last.size + 1, basis.size + 1))
            change[:-1, :-1], change[-1, -1] = np.linalg.solve(gram, last_terms.T @ terms), 1
            places = np.append(0, self.groups_of(list(last_groups)))
            np.add.at(self.moments, places, change.T @ older @ change)

        order = last.fields.argsort(kind="stable")
        at, is_known = find(last.fields[order], basis.fields)
        first = regression.first_priors(basis, familiarity)
        self.priors, self.rebuilt = (
            np.where(is_known, self.priors[:, order[at]], first),
            self.outcomes,
        )
        shared, arms = last_terms[:, 1:] @ coefficients[0, 1:], np.array(sample.arms)
        return {arm: shared[arms == arm].mean() for arm in names if arm not in last_groups}

"""The common features' effects, linear or not: sums of products of terms, in a few groups.

The arms that are played most have a group each, and the rest share group 0. The basis is chosen
again now and then. The sample's outcomes are then summed anew, and the older sums are projected.
A forest that is grown on the sample gives a second opinion.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from longarm.learners.auto.arrays import TINY, Array, Indices, find
from longarm.learners.auto.constants import C
from longarm.learners.auto.context import regression
from longarm.learners.auto.context.basis import Basis, chosen
from longarm.learners.auto.context.forest import Forest, grown
from longarm.learners.auto.context.huber import Huber
from longarm.learners.auto.context.regression import Evidence, Fit
from longarm.learners.auto.context.sample import BASE, DEVIATION, LOSS, MAX_SAMPLE, WEIGHT, Sample
from longarm.learners.randomness import Randomness

MAX_GROUPS = 32


@dataclass
class Dense:
    basis: Basis = field(default_factory=Basis)
    sample: Sample = field(default_factory=Sample)
    groups: dict[str, int] = field(default_factory=dict)
    evidence: Evidence = field(default_factory=Evidence)
    forest: Forest = field(default_factory=Forest)
    outcomes: int = 0
    summed: int = 0
    """How many of them the evidence holds."""
    rebuilt: int = 0
    """How many there were when the basis was chosen."""
    planted: int = 0
    """And when the forest was grown."""
    misses: float = TINY**2
    """The mean squared error of recent predictions."""
    stakes: float = 0.0
    """What the context gains over the best fixed arm, in standard deviations of the noise."""
    trial: Array = field(default_factory=lambda: np.zeros(2))
    """Sums of the forest's dissent from the regression: times the latter's error, and squared."""

    @property
    def noise(self) -> float:
        """A fit can pass through a few rare spikes, so its own errors may flatter it."""
        return max(self.evidence.fit.noise, self.misses / 2)

    @property
    def trust(self) -> float:
        """The forest's share in a prediction: that which would lately have erred least."""
        agreement, dissent = self.trial.tolist()
        share = agreement / (dissent + C.spacing * self.noise)
        return min(share, C.forest_share) if self.forest.levels else 0

    @property
    def is_urgent(self) -> bool:
        """While the features decide nothing, there is no hurry, and no forest."""
        return self.stakes > C.stakes or bool(self.basis.of_arm.any())

    @property
    def is_due(self) -> bool:
        interval = min(C.refit * self.evidence.weight, C.medium / 2) * (1 if self.is_urgent else 3)
        return self.outcomes - self.summed >= interval

    def count(self, residuals: Array) -> None:
        self.outcomes += len(residuals)
        gain = len(residuals) / min(self.outcomes, C.medium)
        self.misses += gain * (float(np.mean(residuals**2)) + TINY**2 - self.misses)

    def groups_of(self, arms: Sequence[str]) -> Indices:
        return np.array([self.groups.get(arm, 0) for arm in arms], np.int64)

    def outlook(self, columns: Array, groups: Indices) -> tuple[Array, Array]:
        """By row and each of its groups: the effect, and its variance in units of the noise.

        An effect has no constant: the arm's own mean holds that, and is what follows its drift.
        """
        terms = self.basis.terms(columns, row_by_row=True)
        coefficients = self.evidence.fit.coefficients[groups]
        losses = np.vecdot(terms[:, None], coefficients)
        if (trust := self.trust) > 0:
            losses += trust * (self.forest.losses(columns, groups) - losses)
        return losses - coefficients[..., 0], self.evidence.doubts(terms, groups)

    def refit(self, huber: Huber, familiarity: float, randomness: Randomness) -> dict[str, float]:
        """Gives how much more of each arm's past losses the features now explain."""
        last, priors, rng = self.evidence.fit, self.evidence.priors, randomness.generator()
        if len(self.basis.keys):
            fit, weight = replace(last, noise=self.noise), self.evidence.weight
            priors = regression.revised_priors(fit, self.basis, familiarity, weight)
        columns = self._columns(self.outcomes - self.summed)
        terms = self.basis.terms(columns)
        if self.forest.levels:
            self._try_forest(columns, terms)
        self.evidence = Evidence(
            self.evidence.moments + self._sums(terms), priors, self.basis.of_arm
        )
        self.summed, usual = self.outcomes, self.evidence.usual_effects(last)
        before = {arm: usual[group] for arm, group in self.groups.items()}
        if self.outcomes >= min(C.growth * self.rebuilt, self.rebuilt + C.long):
            before = self._rebuild(last, huber, familiarity, rng) | before

        fit = self.evidence.fit
        if self.groups:
            predicted = self.basis.terms(self._columns(C.short)) @ fit.coefficients[1:].T
            gain = predicted.mean(axis=0).min() - predicted.min(axis=1).mean()
            self.stakes = float(gain / self.noise**0.5)
        if self.is_urgent and len(self.basis.keys):
            self._plant(rng)
        usual = self.evidence.usual_effects(fit)
        return {arm: float(usual[group] - before[arm]) for arm, group in self.groups.items()}

    def forget(self, doubt: float) -> None:
        """The doubt is spread over the coefficients that the outcomes determine."""
        evidence = self.evidence
        kept = 1 / (1 + doubt * evidence.weight / max(evidence.fit.freedom.sum(), 1))
        self.evidence = replace(evidence, moments=evidence.moments * kept)
        self.sample.figures[: len(self.sample.arms) - self.outcomes + self.summed, WEIGHT] *= kept

    def _try_forest(self, columns: Array, terms: Array) -> None:
        """On the latest outcomes, which neither it nor the regression has seen."""
        groups = self.groups_of(self.sample.arms[-len(terms) :])
        fitted = np.vecdot(terms, self.evidence.fit.coefficients[groups])
        dissent = self.forest.losses(columns, groups[:, None])[:, 0] - fitted
        errors = self.sample.figures[-len(terms) :, LOSS] - fitted
        self.trial *= np.exp(-len(terms) / min(C.long, self.outcomes))
        self.trial += dissent @ errors, dissent @ dissent

    def _plant(self, rng: np.random.Generator) -> None:
        """Growing is slow, so a forest that has earned little trust waits for the next basis."""
        interval = min(C.spacing * C.refit * self.planted, C.long / 2)
        if self.forest.levels and (self.outcomes - self.planted < interval or self.trust < 0.1):
            return
        # An arm starts from its mean over all contexts, not only those that it was played in.
        evidence, sample, self.planted = self.evidence, self.sample, self.outcomes
        roots = evidence.fit.coefficients @ evidence.moments[:, 0, :-1].sum(0) / evidence.weight
        groups, losses = self.groups_of(sample.arms), sample.figures[:, LOSS]
        self.forest = grown(self._columns(MAX_SAMPLE), groups, losses, roots, rng)

    def _columns(self, count: int) -> Array:
        return self.basis.columns(self.basis.scaled(self.sample.table.last_rows(count))[0])

    def _sums(self, terms: Array) -> Array:
        """Of the latest outcomes, whose terms these are."""
        figures = self.sample.figures[-len(terms) :]
        rows = np.column_stack([terms, figures[:, LOSS]]) * np.sqrt(figures[:, [WEIGHT]])
        groups = self.groups_of(self.sample.arms[-len(terms) :])
        members = (rows[groups == group] for group in range(len(self.groups) + 1))
        return np.array([own.T @ own for own in members])

    def _rebuild(
        self, fit: Fit, huber: Huber, familiarity: float, rng: np.random.Generator
    ) -> dict[str, float]:
        """Gives what the last fit explained of the outcomes of arms that get a group only now."""
        last, last_groups, sample = self.basis, self.groups, self.sample
        columns, coefficients = self._columns(MAX_SAMPLE), fit.coefficients
        last_terms = last.terms(columns)
        older = self.evidence.moments - self._sums(last_terms)
        # Early outcomes were clipped before the noise was known, so all are clipped again.
        bases = sample.figures[:, BASE]
        effects = np.vecdot(last_terms, coefficients[self.groups_of(sample.arms)]) - bases
        residuals = huber.residuals(sample.figures[:, DEVIATION], effects)
        sample.figures[:, LOSS] = bases + effects + residuals

        relevance = (last.slopes(columns[-C.short :], coefficients) ** 2).mean(axis=(0, 1))
        used = fit.freedom[:, last.fields == -1].sum(axis=1) / [1, max(1, len(last_groups))]
        landmarks = int(min(C.block / 2 + C.spacing * used.max(), C.landmarks))
        basis = self.basis = chosen(sample.table, last, relevance, landmarks, rng)
        # An arm keeps its group while there is room, since its sums reach beyond the sample.
        busiest = [arm for arm, count in Counter(sample.arms).most_common() if count > 1]
        names = list(dict.fromkeys([*busiest, *last_groups]))[:MAX_GROUPS]
        self.groups = {arm: group for group, arm in enumerate(names, 1)}
        terms = basis.terms(self._columns(MAX_SAMPLE))
        moments = self._sums(terms)
        if self.outcomes > MAX_SAMPLE:
            # Each new term as a sum of the old ones, as nearly as the sample shows.
            gram = last_terms.T @ last_terms + 1e-3 * np.eye(last.size)
            change = np.zeros((last.size + 1, basis.size + 1))
            change[:-1, :-1], change[-1, -1] = np.linalg.solve(gram, last_terms.T @ terms), 1
            places = np.append(0, self.groups_of(list(last_groups)))
            np.add.at(moments, places, change.T @ older @ change)

        order = last.fields.argsort(kind="stable")
        at, is_known = find(last.fields[order], basis.fields)
        first = regression.first_priors(basis, familiarity)
        priors = np.where(is_known, self.evidence.priors[:, order[at]], first)
        self.evidence, self.forest = Evidence(moments, priors, basis.of_arm), Forest()
        self.rebuilt = self.outcomes
        shared, arms = last_terms[:, 1:] @ coefficients[0, 1:], np.array(sample.arms)
        return {arm: shared[arms == arm].mean() for arm in names if arm not in last_groups}

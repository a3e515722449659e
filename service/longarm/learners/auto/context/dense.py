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
from longarm.learners.auto.context.features import FeatureRow
from longarm.learners.auto.context.forest import Forest, grown
from longarm.learners.auto.context.huber import HuberClip
from longarm.learners.auto.context.regression import Fit, RegressionSums
from longarm.learners.auto.context.sample import BASE, DEVIATION, LOSS, MAX_SAMPLE, WEIGHT, Sample

MAX_GROUPS = 32
_MOST_STRETCH = 32


@dataclass
class DenseRegression:
    basis: Basis = field(default_factory=Basis)
    sample: Sample = field(default_factory=Sample)
    groups: dict[str, int] = field(default_factory=dict)
    evidence: RegressionSums = field(default_factory=RegressionSums)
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
    gain: float = 0.0
    """What the context gains over the best fixed arm, in standard deviations of the noise."""
    trial: Array = field(default_factory=lambda: np.zeros(2))
    """Sums of the forest's dissent from the regression: times the latter's error, and squared."""

    @property
    def noise(self) -> float:
        """A fit can pass through a few rare spikes, so its own errors may flatter it."""
        return max(self.evidence.fit.noise, self.misses / 2)

    @property
    def forest_share(self) -> float:
        """The forest's share in a prediction: that which would lately have erred least."""
        agreement, difference = self.trial.tolist()
        share = agreement / (difference + C.forest_prior_weight * self.noise)
        return min(share, C.forest_share) if self.forest.levels else 0

    @property
    def _stretch(self) -> float:
        """Of the intervals between fits. In a long run, each new outcome changes less."""
        return min(max(self.evidence.weight / C.long_run, 1), _MOST_STRETCH)

    def is_urgent(self, gain: float) -> bool:
        """While the features decide nothing, there is no hurry, and no forest."""
        return gain > C.deciding_gain or bool(self.basis.of_arm.any())

    def is_due(self, is_urgent: bool) -> bool:
        interval = min(C.refit * self.evidence.weight, C.refit_span * self._stretch)
        # Those that are not summed yet must still be in the sample.
        interval = min(interval * (1 if is_urgent else C.idle_refit), MAX_SAMPLE / 2)
        return self.outcomes - self.summed >= interval

    def count(self, residuals: Array) -> None:
        self.outcomes += len(residuals)
        step = len(residuals) / min(self.outcomes, max(C.error_memory, len(residuals)))
        self.misses += step * (float(np.mean(residuals**2)) + TINY**2 - self.misses)

    def groups_of(self, arms: Sequence[str]) -> Indices:
        return np.array([self.groups.get(arm, 0) for arm in arms], np.int64)

    def prediction(
        self, columns: Array, groups: Indices, shared: float, own: float
    ) -> tuple[Array, Array]:
        """By row and each of its groups: the effect, and its variance in units of the noise.

        An effect has no constant: the arm's own mean holds that, and is what follows its drift.
        `shared` and `own` are the shares of the effect's two parts that count.
        """
        terms = self.basis.terms(columns, row_by_row=True)
        coefficients = self.evidence.fit.coefficients[groups]
        losses = np.vecdot(terms[:, None], coefficients)
        if (share := self.forest_share) > 0:
            losses += share * (self.forest.losses(columns, groups) - losses)
        mixed = np.vecdot(terms[:, 1:], self.evidence.mixed[1:])[:, None]
        effects = shared * mixed + own * (losses - coefficients[..., 0] - mixed)
        return effects, self.evidence.variances(terms, groups)

    def refit(self, huber: HuberClip, repeat_rate: float, trust: float) -> dict[str, float]:
        """Gives how much more of each arm's past losses the features now explain."""
        last, priors, rng = (
            self.evidence.fit,
            self.evidence.priors,
            np.random.default_rng(self.outcomes),
        )
        if len(self.basis.keys):
            fit, weight = replace(last, noise=self.noise), self.evidence.weight
            priors = regression.revised_priors(fit, self.basis, repeat_rate, weight)
        self._sum_latest(priors)
        usual = self.evidence.usual_effects(last)
        before = {arm: usual[group] for arm, group in self.groups.items()}
        if self.outcomes >= min(
            C.growth * self.rebuilt, self.rebuilt + C.rebuild_span * self._stretch
        ):
            before = self._rebuild(last, huber, repeat_rate, rng) | before

        fit = self.evidence.fit
        if self.groups:
            predicted = self.basis.terms(self.latest_columns(C.test_rows)) @ fit.coefficients[1:].T
            gain = predicted.mean(axis=0).min() - predicted.min(axis=1).mean()
            self.gain = float(gain / self.noise**0.5)
        if self.is_urgent(self.gain * trust) and len(self.basis.keys):
            self._grow_forest(rng)
        usual = self.evidence.usual_effects(fit)
        return {arm: float(usual[group] - before[arm]) for arm, group in self.groups.items()}

    def _sum_latest(self, priors: Array) -> None:
        columns = self.latest_columns(self.outcomes - self.summed)
        terms = self.basis.terms(columns)
        if self.forest.levels:
            self._try_forest(columns, terms)
        moments = self.evidence.moments + self._sums(terms)
        self.evidence, self.summed = (
            RegressionSums(moments, priors, self.basis.of_arm),
            self.outcomes,
        )

    def erase(
        self, played: Sequence[tuple[str, FeatureRow]], huber: HuberClip, repeat_rate: float
    ) -> None:
        """The basis and the forest hold single values too, so they are made again in any case."""
        if self.outcomes > self.summed:
            self._sum_latest(self.evidence.priors)
        fit, places = self.evidence.fit, self.sample.find(played)
        older = self.evidence.moments - self._sums(
            self.basis.terms(self.latest_columns(MAX_SAMPLE))
        )
        self.sample = self.sample.without(places)
        self.outcomes = self.summed = self.outcomes - len(places)
        if self.sample.arms:
            moments = older + self._sums(self.basis.terms(self.latest_columns(MAX_SAMPLE)))
            self.evidence = replace(self.evidence, moments=moments)
            self._rebuild(fit, huber, repeat_rate, np.random.default_rng(self.outcomes))

    def discount(self, doubt: float) -> None:
        """The doubt is spread over the coefficients that the outcomes determine."""
        evidence = self.evidence
        kept = 1 / (1 + doubt * evidence.weight / max(evidence.fit.freedom.sum(), 1))
        self.evidence = replace(evidence, moments=evidence.moments * kept)
        self.sample.figures[: len(self.sample.arms) - self.outcomes + self.summed, WEIGHT] *= kept

    def _try_forest(self, columns: Array, terms: Array) -> None:
        """On the latest outcomes, which neither it nor the regression has seen."""
        groups = self.groups_of(self.sample.arms[-len(terms) :])
        fitted = np.vecdot(terms, self.evidence.fit.coefficients[groups])
        difference = self.forest.losses(columns, groups[:, None])[:, 0] - fitted
        errors = self.sample.figures[-len(terms) :, LOSS] - fitted
        self.trial *= np.exp(-len(terms) / min(C.forest_memory, self.outcomes))
        self.trial += difference @ errors, difference @ difference

    def _grow_forest(self, rng: np.random.Generator) -> None:
        """Growing is slow, so a forest that has earned little trust waits for the next basis."""
        interval = min(C.regrow * self.planted, C.regrow_span * self._stretch)
        if self.forest.levels and (
            self.outcomes - self.planted < interval or self.forest_share < C.least_forest_share
        ):
            return
        # An arm starts from its mean over all contexts, not only those that it was played in.
        evidence, sample, self.planted = self.evidence, self.sample, self.outcomes
        roots = evidence.fit.coefficients @ evidence.moments[:, 0, :-1].sum(0) / evidence.weight
        groups, losses = self.groups_of(sample.arms), sample.figures[:, LOSS]
        self.forest = grown(self.latest_columns(MAX_SAMPLE), groups, losses, roots, rng)

    def latest_columns(self, count: int, first: int = MAX_SAMPLE) -> Array:
        """Of that many of the latest outcomes, or of the `first` among them."""
        table = self.sample.table.last_rows(count).first_rows(first)
        return self.basis.columns(self.basis.scaled(table)[0])

    def _sums(self, terms: Array) -> Array:
        """Of the latest outcomes, whose terms these are."""
        figures = self.sample.figures[-len(terms) :]
        rows = np.column_stack([terms, figures[:, LOSS]]) * np.sqrt(figures[:, [WEIGHT]])
        groups = self.groups_of(self.sample.arms[-len(terms) :])
        members = (rows[groups == group] for group in range(len(self.groups) + 1))
        return np.array([own.T @ own for own in members])

    def _rebuild(
        self, fit: Fit, huber: HuberClip, repeat_rate: float, rng: np.random.Generator
    ) -> dict[str, float]:
        """Gives what the last fit explained of the outcomes of arms that get a group only now."""
        last, last_groups, sample = self.basis, self.groups, self.sample
        columns, coefficients = self.latest_columns(MAX_SAMPLE), fit.coefficients
        last_terms = last.terms(columns)
        older = self.evidence.moments - self._sums(last_terms)
        # Early outcomes were clipped before the noise was known, so all are clipped again.
        bases = sample.figures[:, BASE]
        effects = np.vecdot(last_terms, coefficients[self.groups_of(sample.arms)]) - bases
        residuals = huber.residuals(sample.figures[:, DEVIATION], effects)
        sample.figures[:, LOSS] = bases + effects + residuals

        relevance = (last.slopes(columns[-C.test_rows :], coefficients) ** 2).mean(axis=(0, 1))
        used = fit.freedom[:, last.fields == -1].sum(axis=1) / [1, max(1, len(last_groups))]
        landmarks = int(
            min(C.least_landmarks + C.landmarks_per_coefficient * used.max(), C.most_landmarks)
        )
        basis = self.basis = chosen(sample.table, last, relevance, landmarks, rng)
        # An arm keeps its group while there is room, since its sums reach beyond the sample.
        busiest = [arm for arm, count in Counter(sample.arms).most_common() if count > 1]
        names = list(dict.fromkeys([*busiest, *last_groups]))[:MAX_GROUPS]
        self.groups = {arm: group for group, arm in enumerate(names, 1)}
        terms = basis.terms(self.latest_columns(MAX_SAMPLE))
        moments = self._sums(terms)
        if self.outcomes > len(sample.arms):
            # Each new term as a sum of the old ones, as nearly as the sample shows.
            gram = last_terms.T @ last_terms + 1e-3 * np.eye(last.size)
            change = np.zeros((last.size + 1, basis.size + 1))
            change[:-1, :-1], change[-1, -1] = np.linalg.solve(gram, last_terms.T @ terms), 1
            places = np.append(0, self.groups_of(list(last_groups)))
            np.add.at(moments, places, change.T @ older @ change)

        order = last.fields.argsort(kind="stable")
        at, is_known = find(last.fields[order], basis.fields)
        first = regression.first_priors(basis, repeat_rate)
        priors = np.where(is_known, self.evidence.priors[:, order[at]], first)
        self.evidence, self.forest = RegressionSums(moments, priors, basis.of_arm), Forest()
        self.rebuilt = self.outcomes
        shared, arms = last_terms[:, 1:] @ coefficients[0, 1:], np.array(sample.arms)
        return {arm: shared[arms == arm].mean() for arm in names if arm not in last_groups}

"""The dense regression, which learns the linear and non-linear effects of the common features.

Each of the busiest arms has a group of sums, and the other arms share group 0. From time to time
the basis is chosen again. The outcomes in the sample are then summed in the new basis, and the sums
of older outcomes are projected onto it. A forest that is grown on the sample is mixed into the
prediction.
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
    """How many of the outcomes are included in `evidence`."""
    rebuilt: int = 0
    """The number of outcomes when the basis was last chosen."""
    planted: int = 0
    """The number of outcomes when the forest was last grown."""
    misses: float = TINY**2
    """The mean squared error of recent predictions."""
    gain: float = 0.0
    """What the context gains over the best fixed arm, in standard deviations of the noise."""
    trial: Array = field(default_factory=lambda: np.zeros(2))
    """With d as the forest's prediction minus the regression's: the sums of d × error and of d²."""

    @property
    def noise(self) -> float:
        """The noise's variance. A fit can pass through rare spikes and so understate it, which is
        why the errors on new outcomes set a lower bound."""
        return max(self.evidence.fit.noise, self.misses / 2)

    @property
    def forest_share(self) -> float:
        """The forest's weight in a prediction: the one with the least recent squared error."""
        agreement, difference = self.trial.tolist()
        share = agreement / (difference + C.forest_prior_weight * self.noise)
        return min(share, C.forest_share) if self.forest.levels else 0

    @property
    def _stretch(self) -> float:
        """Lengthens the intervals between fits in a long run, where each outcome changes less."""
        return min(max(self.evidence.weight / C.long_run, 1), _MOST_STRETCH)

    def is_urgent(self, gain: float) -> bool:
        """Whether the features affect the choices. If not, fits are rarer and have no forest."""
        return gain > C.deciding_gain or bool(self.basis.of_arm.any())

    def is_due(self, is_urgent: bool) -> bool:
        interval = min(C.refit * self.evidence.weight, C.refit_span * self._stretch)
        # Outcomes must be summed before they leave the sample.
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
        """Returns the effect and its variance (in units of the noise's) by row and group.

        The effect excludes the constant term, because the arm's own mean holds that and follows its
        drift. `shared` and `own` are the weights of the effect's shared part and of the arm's own
        part.
        """
        terms = self.basis.terms(columns, row_by_row=True)
        coefficients = self.evidence.fit.coefficients[groups]
        losses = np.vecdot(terms[:, None], coefficients)
        if (share := self.forest_share) > 0:
            losses += share * (self.forest.losses(columns, groups) - losses)
        mixed = np.vecdot(terms[:, 1:], self.evidence.mixed[1:])[:, None]
        effects = shared * mixed + own * (losses - coefficients[..., 0] - mixed)
        return effects, self.evidence.variances(terms, groups)

    def lacks_group(self, arms: Sequence[str]) -> bool:
        """Whether one arm had most of these outcomes, and has no group although there is room."""
        [(arm, count)] = Counter(arms).most_common(1)
        return 2 * count > len(arms) and arm not in self.groups and len(self.groups) < MAX_GROUPS

    def refit(
        self, huber: HuberClip, repeat_rate: float, trust: float, regroups: bool
    ) -> dict[str, float]:
        """Fits again. Returns how much more of each arm's past losses the features now explain."""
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
        if regroups or self.outcomes >= min(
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
        """Removes these outcomes. The basis and the forest hold individual values, so they are
        rebuilt even if the outcomes have left the sample."""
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

    def discount(self, drift_variance: float) -> None:
        """Gives past outcomes less weight, spreading the variance over the fitted coefficients."""
        evidence = self.evidence
        kept = 1 / (1 + drift_variance * evidence.weight / max(evidence.fit.freedom.sum(), 1))
        self.evidence = replace(evidence, moments=evidence.moments * kept)
        self.sample.figures[: len(self.sample.arms) - self.outcomes + self.summed, WEIGHT] *= kept

    def _try_forest(self, columns: Array, terms: Array) -> None:
        """Scores the forest on the latest outcomes, which neither model has learned yet."""
        groups = self.groups_of(self.sample.arms[-len(terms) :])
        fitted = np.vecdot(terms, self.evidence.fit.coefficients[groups])
        difference = self.forest.losses(columns, groups[:, None])[:, 0] - fitted
        errors = self.sample.figures[-len(terms) :, LOSS] - fitted
        self.trial *= np.exp(-len(terms) / min(C.forest_memory, self.outcomes))
        self.trial += difference @ errors, difference @ difference

    def _grow_forest(self, rng: np.random.Generator) -> None:
        """Regrows the forest if that is due. One with little weight waits for the next basis."""
        interval = min(C.regrow * self.planted, C.regrow_span * self._stretch)
        if self.forest.levels and (
            self.outcomes - self.planted < interval or self.forest_share < C.least_forest_share
        ):
            return
        # An arm's root value is its mean over all contexts, not only those that it was played in.
        evidence, sample, self.planted = self.evidence, self.sample, self.outcomes
        roots = evidence.fit.coefficients @ evidence.moments[:, 0, :-1].sum(0) / evidence.weight
        groups, losses = self.groups_of(sample.arms), sample.figures[:, LOSS]
        self.forest = grown(self.latest_columns(MAX_SAMPLE), groups, losses, roots, rng)

    def latest_columns(self, count: int, first: int = MAX_SAMPLE) -> Array:
        """Returns the columns of the latest `count` outcomes, or of the `first` of those."""
        table = self.sample.table.last_rows(count).first_rows(first)
        return self.basis.columns(self.basis.scaled(table)[0])

    def _sums(self, terms: Array) -> Array:
        """Returns each group's moments for the latest outcomes, which have these terms."""
        figures = self.sample.figures[-len(terms) :]
        rows = np.column_stack([terms, figures[:, LOSS]]) * np.sqrt(figures[:, [WEIGHT]])
        groups = self.groups_of(self.sample.arms[-len(terms) :])
        members = (rows[groups == group] for group in range(len(self.groups) + 1))
        return np.array([own.T @ own for own in members])

    def _rebuild(
        self, fit: Fit, huber: HuberClip, repeat_rate: float, rng: np.random.Generator
    ) -> dict[str, float]:
        """Chooses a new basis and new groups.

        Returns the mean effect that the last fit gave to each arm that had no group before.
        """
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
            # Express each new term as a combination of the old terms, by least squares on the
            # sample.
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

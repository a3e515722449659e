"""What the arms' sums imply. Each array ends with a row for an arm that was never played."""

from dataclasses import dataclass, field

import numpy as np

from longarm.learners.auto import arms as of
from longarm.learners.auto import tails
from longarm.learners.auto.arms import Arms
from longarm.learners.auto.arrays import TINY, Array, widened
from longarm.learners.auto.constants import C


def _zero() -> Array:
    return np.zeros(1)


@dataclass
class Beliefs:
    spread: float = 0.0
    """The variance between the arms' true means."""
    centres: Array = field(default_factory=_zero)
    """The mean of the arm's clipped losses, drawn towards the other arms'."""
    noises: Array = field(default_factory=_zero)
    """The variance of its clipped residuals."""
    radii: Array = field(default_factory=_zero)
    means: Array = field(default_factory=_zero)
    """With its tail."""
    variances: Array = field(default_factory=_zero)
    """Of the mean."""
    hopes: Array = field(default_factory=_zero)
    """More variance, for what no belief accounts for: an unseen tail, or a change."""
    pulls: Array = field(default_factory=_zero)
    explored: Array = field(default_factory=_zero)
    probes: Array = field(default_factory=_zero)
    """The share of traffic that it keeps, in case it changes back."""


def revised(
    last: Beliefs, arms: Arms, radius: float, tail_radius: float, contamination: float
) -> Beliefs:
    sums = np.vstack([arms.sums[:, -1], np.zeros(of.SUMS)])
    weights, pulls, squares = sums[:, of.WEIGHT] + 1e-9, sums[:, of.PULLS], sums[:, of.SQUARES]
    noise = max((squares.sum() + (radius / C.deviations) ** 2) / (pulls.sum() + 1), TINY**2)
    own_noises = (squares + noise) / (pulls + 1)
    # An arm with no click yet is not free of noise: allow for half an unseen large residual.
    noises = np.maximum(own_noises, np.minimum(noise, own_noises + radius**2 / 2 / (pulls + 1)))
    radii = np.maximum(radius, C.deviations * np.sqrt(own_noises))

    # Empirical Bayes: draw each arm towards the others, and learn how much they differ.
    centre, errors = last.centres[-1], noises / weights
    offsets = np.where(weights > 1e-6, sums[:, of.TOTAL] / weights - centre, 0)
    least = C.individuality * max(arms.familiarity, 1 / C.medium) * noises
    priors = widened(last.spread + least, offsets, errors)
    trust = priors / (priors + errors)
    centres = centre + trust * offsets
    centres[-1] += np.average(offsets, weights=noise / (priors + errors))
    spread = float(np.sum((trust * offsets) ** 2) / (trust.sum() + 1))

    means, variances = centres.copy(), trust * errors
    tail = tails.effects(
        sums[:-1, of.COUNTS], sums[:-1, of.EXCESS], pulls[:-1], contamination, arms.familiarity
    )
    means[:-1] += tail[0]
    variances[:-1] += tail[1]
    unseen = C.unseen * tail_radius * min(1, C.few_arms / len(arms.names))
    searched = np.maximum(pulls, sums[:, of.EXPLORED])
    hopes = (unseen / (searched + C.run)) ** 2 * np.exp(-((searched / C.search) ** 2))
    hopes[:-1] += _promise(arms, centres[:-1], noises[:-1], radii[:-1])
    # The longer since an arm's last probe, the likelier the next, so that none is long overdue.
    idle = arms.notes[:, of.PLAYED_AT].max() - arms.notes[:, of.PLAYED_AT]
    probes = C.probe * arms.notes[:, of.FALLEN] * np.minimum(1.5 * C.probe * idle, C.spacing)
    explored, probes = sums[:, of.EXPLORED].copy(), np.append(probes, 0)
    return Beliefs(
        spread, centres, noises, radii, means, variances, hopes, pulls.copy(), explored, probes
    )


def _promise(arms: Arms, centres: Array, noises: Array, radii: Array) -> Array:
    """After surprisingly good outcomes, as when an arm rises or an outage ends."""
    departures, errors = arms.departures(noises)
    rising = np.minimum(departures, 0) ** 2 - (C.promise * errors) ** 2
    last = arms.notes[:, -1] - centres
    promise: Array = np.maximum(rising.max(axis=1), np.where(last < -2 * radii, last**2, 0))
    return promise

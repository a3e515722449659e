"""Estimates that follow from the arms' sums. Each array's last row is for an arm never played."""

from dataclasses import dataclass, field

import numpy as np

from longarm.learners.auto import arms as of
from longarm.learners.auto import tails
from longarm.learners.auto.arms import ArmRecords
from longarm.learners.auto.arrays import TINY, Array
from longarm.learners.auto.assumptions import Assumptions
from longarm.learners.auto.constants import C


def _zero() -> Array:
    return np.zeros(1)


@dataclass(eq=False)
class Beliefs:
    centres: Array = field(default_factory=_zero)
    """The mean of each arm's clipped losses, shrunk towards the other arms' means."""
    noises: Array = field(default_factory=_zero)
    """The variance of each arm's clipped residuals."""
    radii: Array = field(default_factory=_zero)
    means: Array = field(default_factory=_zero)
    """The centre plus what the arm's tail adds."""
    variances: Array = field(default_factory=_zero)
    """The variance of the part of each mean's error that is independent between arms."""
    loadings: Array = field(default_factory=lambda: np.zeros((1, 0)))
    """The weights of the errors that arms share through their features."""
    unseen: Array = field(default_factory=_zero)
    """Extra variance that allows for a tail that has not been observed yet."""
    pulls: Array = field(default_factory=_zero)
    probes: Array = field(default_factory=_zero)
    """The share of traffic that an arm keeps after a change, in case it changes back."""
    promises: Array = field(default_factory=lambda: np.ones(1))
    """The likelihood ratio that the arm has recently improved, or 1."""


def noise_of(arms: ArmRecords, radius: float, is_private: bool) -> tuple[Array, Array]:
    """Returns each arm's noise variance and radius."""
    pulls, squares = (np.append(arms.sums[:, of.RECORD, at], 0) for at in (of.PULLS, of.SQUARES))
    pooled = max((squares.sum() + (radius / C.deviations) ** 2) / (pulls.sum() + 1), TINY**2)
    own = np.full(len(pulls), pooled) if is_private else (squares + pooled) / (pulls + 1)
    # An arm that has had no click yet still has noise, so allow for half of one large residual.
    noises = np.maximum(own, np.minimum(pooled, own + radius**2 / 2 / (pulls + 1)))
    return noises, np.maximum(radius, C.deviations * np.sqrt(own))


def tail_effects(arms: ArmRecords, assumptions: Assumptions) -> Array:
    """Returns two rows: the mean and the variance of what each arm's tail adds."""
    effects, record = np.zeros((2, len(arms.names) + 1)), arms.sums[:, of.RECORD]
    if not assumptions.is_private and record[:, of.COUNTS].any():
        tallies = record[:, of.COUNTS], record[:, of.EXCESS], record[:, of.PULLS]
        effects[:, :-1] = tails.effects(*tallies, assumptions.contamination, arms.repeat_rate)
        effects[0, -1] = np.median(effects[0, :-1])
    return effects


def unseen_tail(pulls: Array, radius: float, outcomes: int) -> Array:
    """Returns the variance that a few large, unobserved gains would add to each arm's mean."""
    missing = C.unseen * radius * min(1, outcomes / (C.search_start * (len(pulls) - 1)))
    variances: Array = (missing / (pulls + C.run)) ** 2 * np.exp(-((pulls / C.search_pulls) ** 2))
    return variances


def probes(arms: ArmRecords) -> Array:
    """Returns the traffic kept by arms that changed. It grows while an arm is not played, so that
    the wait for the next probe is never very long."""
    idle = arms.notes[:, of.PLAYED_AT].max() - arms.notes[:, of.PLAYED_AT]
    return np.append(
        C.probe
        * arms.notes[:, of.LOST_SHARE]
        * np.minimum(C.probe_urgency * C.probe * idle, C.most_urgency),
        0,
    )


def improvement_ratios(arms: ArmRecords, centres: Array, noises: Array, radii: Array) -> Array:
    evidence = -arms.surprises(noises[:-1], radii[:-1]).min(axis=1)
    # Clipping hides the evidence of one far better outcome, such as the first after an outage.
    evidence[arms.notes[:, -1] < (centres - C.surprising_gain * radii)[:-1]] = C.change_evidence
    ratios: Array = np.exp(np.append(evidence, 0).clip(0, C.change_evidence))
    return ratios

"""Every number that `auto` was tuned by. None has a unit: sizes are in radii or deviations.

`python -m benchmarks.arena.parts` changes them, to measure what each part is worth. Limits on the
size of a request or of the state are not tuning, and stand beside the code that keeps them.
"""

from dataclasses import dataclass


@dataclass(slots=True)
class Constants:
    # Spans of outcomes. Every memory and every interval is one of these.
    block: int = 32
    """Between two reviews; and the fewest outcomes that are taken to show a rate."""
    short: int = 128
    medium: int = 512
    long: int = 2_048
    longest: int = 20_000
    spacing: float = 4.0
    """Each window is this many times the last, and so is each band of a tail."""
    windows: int = 5

    # Noise
    radius_steps: float = 0.25
    """The radius is twice the step, between an arm's successive losses, that this share exceed."""
    reach_steps: float = 0.035
    """The context is learned with a wider clip: the step that this share exceed."""
    tight: float = 0.28
    """Or, where the noise is heavy and symmetric, with this share of the radius."""
    deviations: float = 2.5
    """A noisier arm's radius is this many of its own standard deviations."""
    new_unit: float = 30.0
    """Steps that change by this factor are of another unit, and learning starts again."""

    # Change
    alarm: float = 3.5
    """Standard errors at which a difference is taken as real."""
    run: int = 6
    """This many outliers in a row, on one side, mean that the arm has jumped."""
    settling: float = 0.5
    """An arm that has changed has a short memory, which grows by this much with each outcome."""
    most_doubt: float = 0.1
    """A decline of the level adds at most this share of the noise's variance to every effect's."""

    # Arms and tails
    individuality: float = 0.05
    """The least prior variance of an arm's mean, as a share of the noise's."""
    tail_shape: float = 0.1
    """Of the Gamma prior on an arm's own rate of outliers: mostly absent, or else common."""
    tail_repeats: float = 0.15
    """How many more outliers it takes to believe each further band."""
    tail_patience: float = 0.004
    """And how many more for each band and each √pull, in which it had time to repeat."""
    few_arms: int = 8
    """With more arms than this, each is searched less, and less likely to have its own tail."""

    # Exploration
    optimism: float = 1.0
    """Standard errors that are taken off each arm's expected loss."""
    softness: float = 0.27
    """Standard errors by which an arm may trail and still be played often."""
    softness_in_context: float = 0.18
    unseen: float = 14.0
    """Radii of good news that may be missing from the total of an arm with few pulls."""
    search: float = 100.0
    """Pulls, after which that hope fades."""
    promise: float = 1.5
    """An arm that has lately done better by this many standard errors is tried more."""
    floor: float = 0.015
    """The share of traffic that is spread over arms whose gap is small beside the noise."""
    least_floor: float = 0.001
    """The same, however large the gap."""
    probe: float = 0.004
    """The share that an arm keeps if it changed while it had the traffic."""
    rival: float = 0.07
    """For the verdict's sake, the share of each of the last two rivals that are not ruled out."""
    proven: float = 6.5
    """Standard errors at which a rival is ruled out."""
    stakes: float = 0.02
    """Where context gains this many deviations, it spreads the pulls, and fewer are forced."""

    # Context
    growth: float = 1.5
    """Columns and landmarks are chosen again each time that the outcomes grow by this factor."""
    refit: float = 0.035
    """The regression is solved each time that they grow by this share."""
    common: float = 0.015
    """A category has a column if this share of the latest outcomes have it."""
    landmarks: int = 96
    """At the most. The kernel gets a few for each coefficient of its own that an arm determines."""
    focus: float = 0.4
    """The kernel weighs a column by this power of its mean squared slope."""
    stretch: float = 8.0
    """A column keeps its gaps unless one is this many times the usual. Then only ranks count."""
    prior: float = 1.0
    """The variance of the linear effects, and of the kernel's, before any evidence."""
    sparse_prior: float = 0.03
    """That of each sparse term. Both are shares of the noise's, and fade as outcomes come."""

    # Trees
    trees: int = 16
    depth: int = 10
    cuts: int = 5
    """Random ones, of which each node takes the best."""
    leaf_prior: float = 1.5
    """Outcomes' worth of its parent's mean that a node starts with."""
    forest_share: float = 0.6
    """The most that the trees count for in a prediction, beside the regression."""


C = Constants()

"""Every tuned number of `auto`, each with one meaning. docs/reference/auto.md explains the terms.

Sizes are in radii or in standard deviations of the noise, and spans are in outcomes, so no number
depends on the outcome's unit. Limits on the size of a request or of the state are not tuning, and
are defined beside the code that enforces them.
"""

from dataclasses import dataclass


@dataclass(slots=True)
class Constants:
    # Blocks
    first_block: int = 6
    """The length of the first blocks, which is also the least length."""
    usual_block: int = 32
    """The length that blocks soon reach, and return to after a change."""
    early_growth: float = 1 / 32
    """A block is never longer than this share of all outcomes so far."""
    block_growth: float = 1 / 40
    """Past the usual length, a block is this share of the outcomes since the last change."""
    block_per_arm: float = 1 / 8
    """A block has at least this many outcomes for each arm, since each arm adds to its cost."""
    block_in_widths: int = 16
    """A block spans at most this many widths of the level's window."""
    outlier_burst: float = 2.0
    """A block ends early when its outliers are this many times as common as usual."""

    # Outcomes that are usually zero
    opening: int = 32
    """The number of first outcomes that decide whether sizes are modelled separately."""
    nothing_share: float = 2 / 3
    """If more than this share of them have one value, that value means that nothing happened."""
    size_radius: float = 2.0
    """Multiplies the radius for sizes, since clipping understates the ratio between two arms."""
    size_gap: float = 0.25
    """The prior standard deviation between the arms' sizes, as a share of the mean size."""
    sizes_alike: float = 0.75
    """The prior probability that the arms' sizes do not differ at all."""
    size_feature_scale: float = 0.15
    """A feature's prior effect on the sizes, as a share of the typical gap."""
    size_context_odds: float = -3.0
    """The prior log odds that the context affects the sizes."""

    # Noise
    step_memory: int = 512
    """The radius is estimated from this many of the latest steps between an arm's losses."""
    radius_steps: float = 0.25
    """The radius is twice the size that this share of the steps exceed."""
    reach_steps: float = 0.035
    """The context's regressions clip at the size that this share of the steps exceed."""
    deviations: float = 2.5
    """A noisier arm's radius is this many of its own standard deviations."""
    noiseless_after: int = 128
    """After this many outcomes without any noise, the differences between arms set the radius."""
    new_unit: float = 30.0
    """If the steps grow or shrink by this factor, the unit has changed and learning restarts."""
    unit_memory: int = 4_096
    """The number of outcomes over which the usual size of the steps is averaged."""
    early_steps: int = 64
    """With fewer steps than this, one false outcome can set the radius."""
    early_shrinking: float = 8.0
    """In that early period, learning restarts if the steps shrink by this factor."""
    false_beyond: float = 4.0
    """With `contamination`, an outcome that is this many radii out is skipped."""

    # The level
    level_widths: tuple[int, ...] = (2, 8, 32, 128, 512, 2_048, 8_192)
    """The widths of the moving averages that may serve as the level."""
    traffic_width: int = 512
    """The width that measures the arms' recent shares of the traffic."""
    level_reach: float = 4.0
    """An outcome that is this many radii out does not move the level."""
    level_evidence: float = 6.0
    """A moving level must save this many variances of squared error to replace a constant one."""
    level_veto: float = 0.5
    """A width is not used if it loses this share of that amount when predicting across arms."""
    level_memory: float = 0.25
    """The widths' errors, and the usual level, are averaged over this share of all outcomes."""
    least_level_memory: int = 128
    most_level_memory: int = 65_536

    # The arms' means
    typical_gap: float = 0.35
    """The prior standard deviation between arms, as a share of the mean click rate. For other
    outcomes, the noise's variance divided by half the radius takes the place of that rate."""
    gap_in_context: float = 1.2
    """Added to that share where the context decides, since such arms also differ more on average.
    """
    gap_log_deviation: float = 0.7
    """The prior standard deviation of the logarithm of the true gap."""
    tempering: float = 0.5
    """For exploration, the probability of each possible gap is raised to this power. Arms that are
    probably alike then still get enough pulls to show otherwise."""
    effects_add_up: float = 0.5
    """The prior probability that the arms' features explain their means completely."""
    feature_scale: float = 0.6
    """A feature's prior effect, as a share of the typical gap."""
    feature_prior_weight: float = 2.0
    """The weight of that prior, as a number of well-determined coefficients."""
    harmonics: int = 6
    """A numeric feature's effect is a line plus up to this many cosines."""
    smoothness: float = 1.5
    """The prior size of each cosine falls with this power of its frequency."""
    standout: float = 3.5
    """An estimate that is this many deviations from the others is not shrunk towards them."""
    repeat_memory: int = 32
    """The number of outcomes over which the repeat rate of the arms is averaged."""
    small_catalogue: int = 32
    """With more arms than this on offer, their features matter more than their names."""
    fixed_arms: float = 0.5
    """Below this repeat rate, only the context's regression uses the arms' features."""
    least_repeat_rate: float = 1 / 512
    """An arm's name keeps this share of its prior variance, even if arms never come back."""

    # Tails
    band_ratio: float = 4.0
    """Each band of outliers reaches this many times as far as the last."""
    tail_shape: float = 0.1
    """The shape of the Gamma prior on an arm's own rate of outliers, which favours rates near 0."""
    tail_repeats: float = 0.15
    """The extra outliers that are needed to believe a band, for each band further out."""
    tail_patience: float = 0.004
    """The extra outliers that are needed for each band and each square root of the arm's pulls."""
    bad_tail_patience: float = 4.0
    """Multiplies `tail_patience` for outliers on the side of high losses."""
    one_off_arm_repeats: float = 3.0
    """The extra outliers that are needed where arms do not come back."""
    bad_tail_exploration: float = 0.25
    """The share of the variance of a tail of high losses that counts for exploration."""
    pooling_pulls: int = 128
    """Arms with more pulls than this have about equal weight in the pooled rate of outliers."""
    arms_with_tails: int = 8
    """With more arms than this, each is less likely to have a tail of its own."""

    # Change
    arm_windows: tuple[int, ...] = (1, 4, 16, 64, 256, 1_024, 4_096, 16_384, 65_536)
    """The widths of an arm's windows, in that arm's own pulls."""
    change_evidence: float = 7.0
    """The log likelihood ratio at which a window replaces an arm's record. The logarithm of the
    number of such windows in the record is added to it."""
    run: int = 6
    """This many outliers in a row, on one side, mean that the arm has jumped."""
    run_after_change: int = 3
    """The same, for an arm in which a window has just shown a change."""
    settling: int = 128
    """During this many first outcomes, corrections to an arm's mean do not count as changes."""
    changed_memory: int = 1_024
    """After a change, an arm's sums fade over this many outcomes."""
    memory_growth: float = 0.5
    """That memory grows by this much with each outcome."""
    shift_windows: tuple[int, ...] = (32, 128, 512, 2_048, 8_192)
    shift_alarm: float = 4.75
    """A moving average that is this many standard errors out means that the level has shifted."""
    shift_calm: int = 4_096
    """A shift gets the full `shift_suspicion` only after this many outcomes without one."""
    shift_suspicion: float = 0.5
    """The probability that such a shift, if it is the first, has changed the order of the arms."""
    shift_scales: tuple[float, ...] = (1, 1 / 4, 1 / 16)
    """The variance of the arms' moves is one of these shares of the largest that the shift
    suggests. With only the largest, a few pulls of each arm would rule out a moderate move."""
    shift_evidence: float = 2.5
    """The log odds at which that change of order is taken as certain."""
    most_context_variance: float = 0.1
    """A shift adds at most this share of the noise's variance to the context's effects."""

    # Exploration
    softness: float = 0.53
    """How far the probabilities spread, in standard errors of a gap. Thompson sampling has about
    0.8."""
    softness_while_moving: float = 0.6
    """The softness while the level moves, when only comparisons between arms teach anything."""
    crowd: int = 8
    """With more arms than this, the softness shrinks, since their number spreads the traffic."""
    crowd_power: float = 0.2
    many_arms: int = 64
    """With more arms than this on offer, most are played only once, or not at all."""
    optimism_among_many: float = 1.0
    """Standard errors that are then taken off each arm's expected loss."""
    short_run: float = 200.0
    short_run_power: float = 0.3
    """With fewer than `short_run` outcomes for each arm, the softness shrinks by this power of the
    shortfall. A short run cannot repay its exploration, and a long run catches up later."""
    softness_in_context: float = 0.18
    optimism_in_context: float = 1.0
    """Standard errors that are taken off each arm's expected loss, where the context decides."""
    least_explored_variance: float = 1 / 16
    """The least share of the variance that is explored. It applies where arms keep changing."""
    unseen: float = 14.0
    """The total gain, in radii, that an arm with few pulls may have missed by chance."""
    search_pulls: float = 100.0
    """The number of pulls over which that allowance fades."""
    search_start: float = 200.0
    """The allowance is full after this many outcomes for each arm. A short run cannot repay it."""
    floor: float = 0.01
    """The share of traffic that is spread over all arms at first, in case one improves."""
    floor_span: int = 10_000
    """After this many outcomes, the floor falls with the square root of their number."""
    least_floor: float = 0.001
    """The floor never falls below this, however long the run or large the gap."""
    probe: float = 0.004
    """The share of traffic that an arm keeps if it changed while it had all the traffic."""
    probe_urgency: float = 1.5
    """That share is multiplied by this, times the probes that were due since the arm's last play.
    """
    most_urgency: float = 4.0
    surprising_gain: float = 2.0
    """A latest loss that is this many radii below the mean is full evidence of an improvement."""
    most_raised_floor: float = 0.1
    """Evidence of an improvement multiplies an arm's floor by its likelihood ratio, up to this."""
    most_raised_floor_in_context: float = 0.015
    deciding_gain: float = 0.02
    """The gain, in standard deviations, at which the context is halfway to deciding the choices."""

    # Feedback that comes before a window's end, or after it
    fewest_reports: int = 8
    """The number of decisions that need feedback before it affects the traffic."""
    ratio_refit: float = 0.02
    """The arms' ratios are fitted again each time that the feedback grows by this share."""
    report_clip: float = 8.0
    """One piece of feedback counts as at most this many times the usual size."""
    report_size_memory: int = 1_024
    """The number of pieces of feedback over which that usual size is averaged."""
    ratio_gap: float = 1.0
    """The prior deviation of the logarithm of an arm's ratio. It only keeps the fit finite."""
    speed_gap: float = 1.5
    """The prior deviation of what an arm's speed adds to that logarithm in the youngest cohort."""
    speed_evidence: float = 1.5
    """The log likelihood ratio at which the arms' speeds are taken to differ."""
    least_steadiness: float = 0.5
    """Below this steadiness the request decides, so comparisons of whole arms are not used."""

    # Trust in the context
    trial_share: float = 0.5
    """A part is tested at this share of its fitted size, since real effects are often overfitted.
    """
    least_odds: float = -5.0
    """The log odds that a part is real stay between this and `most_odds`, so they can still turn.
    """
    most_odds: float = 12.0
    ignored_odds: float = -3.5
    """Below these log odds, the part is left out of the choices."""

    # The regression on the context
    growth: float = 1.5
    """Columns and landmarks are chosen again each time that the outcomes grow by this factor."""
    rebuild_span: int = 2_048
    """They are also chosen again after this many outcomes, if that is sooner."""
    refit: float = 0.035
    """The regression is solved each time that the outcomes grow by this share."""
    refit_span: int = 256
    """It is also solved after this many outcomes, if that is sooner."""
    long_run: int = 12_000
    """Past this many outcomes, the spans for refitting grow in proportion to their number."""
    idle_refit: float = 3.0
    """The regression is solved this many times less often while the context affects no choice."""
    error_memory: int = 512
    """The number of outcomes over which the regression's errors are averaged."""
    test_rows: int = 128
    """The number of latest contexts on which the regression's gain and slopes are measured."""
    common: float = 0.015
    """A category has a column if this share of the latest outcomes have it."""
    least_landmarks: int = 16
    most_landmarks: int = 96
    landmarks_per_coefficient: float = 4.0
    """The extra landmarks for each coefficient of the kernel that the data determine."""
    focus: float = 0.4
    """The kernel weighs a column by this power of its mean squared slope."""
    least_relevance: float = 1 / 128
    """That slope counts as at least this share of the columns' mean."""
    trend_ridge: float = 32.0
    """The ridge penalty in the fit of the kernel's linear part."""
    stretch: float = 8.0
    """A number is replaced by its rank if one gap between its quantiles is this many times the
    median."""
    prior: float = 1.0
    """The first prior variance of the linear effects and of the kernel, as a share of the noise's.
    """
    sparse_prior: float = 0.03
    """The first prior variance of each sparse term, as a share of the noise's."""
    prior_span: int = 32
    """After this many outcomes, both priors fade in inverse proportion to their number."""
    kernel_prior: float = 1 / 8
    """The kernel's faded prior, as a share of the linear effects'."""
    least_prior: float = 1 / 16
    """The data can take a prior down to this share of its faded value."""
    noise_prior_weight: float = 6.0
    """The weight, in outcomes, of the raw variance in the estimate of the noise."""
    standout_weight: float = 32.0
    """A sparse term needs this many outcomes before it can stand out from its field."""
    tight: float = 0.28
    """Where the noise is heavy and symmetric, the clip is this share of the radius."""
    heavy_share: float = 1 / 128
    """The noise is heavy if this share of the outcomes are beyond the radius on each side."""
    symmetry: float = 0.25
    """The noise is symmetric if the rarer side has at least this share of the other's outliers."""
    clip_memory: int = 2_048

    # Drift
    drift_span: int = 96
    """The number of latest outcomes on which the drift's regressions are fitted."""
    drift_memory: float = 36.0
    """In those regressions, an outcome's weight falls by a factor of e over this many outcomes."""
    drift_prior: float = 0.15
    """The prior variance of each coefficient, as a share of the noise's."""
    drift_columns: int = 6
    """With more columns than this, the total prior variance stays that of this many."""
    drift_horizon: int = 16
    """The regressions are scored on at most this many outcomes of each new block."""
    drift_takes_over: float = 0.4
    """With this much trust, the regressions replace the other responses to change."""
    drift_block: int = 8
    """The length of a block while they do."""

    # Trees
    trees: int = 16
    depth: int = 10
    cuts: int = 5
    """The number of random cuts from which each node takes the best."""
    leaf_prior: float = 1.5
    """The weight, in outcomes, of the parent's mean in a node's mean."""
    regrow: float = 0.14
    """The trees are grown again each time that the outcomes grow by this share."""
    regrow_span: int = 1_024
    """They are also grown again after this many outcomes, if that is sooner."""
    forest_share: float = 0.6
    """The greatest weight of the trees in a prediction. The regression has the rest."""
    least_forest_share: float = 0.1
    """Trees with less weight than this are not grown again until the basis is chosen again."""
    forest_prior_weight: float = 4.0
    """Shrinks the trees' weight towards 0, as a ridge penalty in units of the noise's variance."""
    forest_memory: int = 2_048


C = Constants()

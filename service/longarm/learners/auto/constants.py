"""Every number that `auto` was tuned by, each with one meaning.

None has a unit: sizes are in radii or standard deviations of the noise, and spans in outcomes.
Limits on the size of a request or of the state are not tuning, and stand beside their code.
"""

from dataclasses import dataclass


@dataclass(slots=True)
class Constants:
    # Blocks
    first_block: int = 6
    """The fewest outcomes between two reviews."""
    usual_block: int = 32
    """The length that blocks soon reach, and return to after a change."""
    early_growth: float = 1 / 32
    """Up to that length, a block is this share of the outcomes so far."""
    block_growth: float = 1 / 40
    """From there on, it is this share of the outcomes since the last change."""
    block_per_arm: float = 1 / 8
    """A review takes time for each arm, so blocks are longer where there are many."""
    block_in_widths: int = 16
    """A block spans at most this many widths of the level's window."""
    outlier_burst: float = 2.0
    """A block ends early when its outliers are this many times as common as usual."""

    # Rare outcomes that have a size
    opening: int = 32
    nothing_share: float = 2 / 3
    """If this share of those first outcomes have one value, it means that nothing happened."""
    size_radius: float = 2.0
    """Sizes are clipped this many times further out, since a clip hides part of their ratio."""
    size_gap: float = 0.25
    """The prior deviation between the arms' sizes, as a share of the mean size."""
    sizes_alike: float = 0.75
    """The prior probability that the arms' sizes do not differ at all."""
    size_feature_scale: float = 0.15
    """A feature's prior effect on the sizes, as a share of the typical gap."""
    size_context_odds: float = -3.0
    """The prior log odds that the context bears on the sizes."""

    # Noise
    step_memory: int = 512
    """The radius goes by this many of the latest steps between an arm's successive losses."""
    radius_steps: float = 0.25
    """The radius is twice the step that this share exceed."""
    reach_steps: float = 0.035
    """The context is learned with a wider clip: the step that this share exceed."""
    deviations: float = 2.5
    """A noisier arm's radius is this many of its own standard deviations."""
    noiseless_after: int = 128
    """After this many outcomes without a step, the differences between arms set the radius."""
    new_unit: float = 30.0
    """Steps that change by this factor are of another unit, and learning starts again."""
    unit_memory: int = 4_096
    """Outcomes over which the usual size of the steps is kept."""
    early_steps: int = 64
    """Among fewer steps than this, one false report can set the radius."""
    early_shrinking: float = 8.0
    """So then, when little is lost by it, learning starts again if they shrink by this factor."""
    false_beyond: float = 4.0
    """With `contamination`, an outcome that is this many radii out is skipped."""

    # The level
    level_widths: tuple[int, ...] = (2, 8, 32, 128, 512, 2_048, 8_192)
    """Of the windows over which the level may be averaged."""
    traffic_width: int = 512
    """The one that tells which arms have lately had the traffic."""
    level_reach: float = 4.0
    """An outcome that is this many radii out is left to its arm, and moves no level."""
    level_evidence: float = 6.0
    """A moving level must save this many variances of squared error to replace a constant one."""
    level_veto: float = 0.5
    """It is not used if it loses this share of that in predicting one arm from others."""
    level_memory: float = 0.25
    """The windows' errors, and the usual level, are kept over this share of all outcomes."""
    least_level_memory: int = 128
    most_level_memory: int = 65_536

    # The arms' means
    typical_gap: float = 0.35
    """The prior deviation between arms, as a share of the mean rate. For outcomes other than
    clicks, the variance of the noise over half its radius takes the place of that rate."""
    gap_in_context: float = 1.2
    """So much more where the context decides: such arms differ widely on average too."""
    gap_log_deviation: float = 0.7
    """The standard deviation of the logarithm of that deviation."""
    tempering: float = 0.5
    """For exploring, each deviation counts by this power of its probability, so that arms which
    are probably alike still get the pulls to show otherwise."""
    effects_add_up: float = 0.5
    """The prior probability that the arms' features leave nothing to their names."""
    feature_scale: float = 0.6
    """A feature's prior effect, as a share of the typical gap."""
    feature_prior_weight: float = 2.0
    """How many well-determined coefficients that prior counts for."""
    harmonics: int = 6
    """A numeric feature's effect is a line plus up to this many cosines."""
    smoothness: float = 1.5
    """The prior size of each cosine falls with this power of its frequency."""
    standout: float = 3.5
    """An estimate that is this many deviations from the others is not drawn towards them."""
    repeat_memory: int = 32
    """Outcomes over which it is noted whether arms come back."""
    small_catalogue: int = 32
    """Among more arms than this, their features say more than their names."""
    fixed_arms: float = 0.5
    """Below this rate of repeats, the arms' features are left to the regression on the context."""
    least_repeat_rate: float = 1 / 512
    """Names keep this share of their prior variance, even where they never come back."""

    # Tails
    band_ratio: float = 4.0
    """Each band of outliers reaches this many times as far as the last."""
    tail_shape: float = 0.1
    """Of the Gamma prior on an arm's own rate of outliers: mostly absent, or else common."""
    tail_repeats: float = 0.15
    """How many more outliers it takes to believe each further band."""
    tail_patience: float = 0.004
    """And how many more for each band and each √pull, in which it had time to repeat."""
    bad_tail_patience: float = 4.0
    """Bad outliers need this many times that."""
    one_off_arm_repeats: float = 3.0
    """And how many more where arms do not come back."""
    bad_tail_exploration: float = 0.25
    """The share of a bad tail's variance that is a reason to explore."""
    pooling_pulls: int = 128
    """Arms with more pulls than this count about alike towards the pooled rate of outliers."""
    arms_with_tails: int = 8
    """With more arms than this, each is less likely to have a tail of its own."""

    # Change
    arm_windows: tuple[int, ...] = (1, 4, 16, 64, 256, 1_024, 4_096, 16_384, 65_536)
    """In an arm's own pulls."""
    change_evidence: float = 7.0
    """The log likelihood ratio at which a window replaces an arm's record, beyond the logarithm
    of how many such windows the record holds."""
    run: int = 6
    """This many outliers in a row, on one side, mean that the arm has jumped."""
    run_after_change: int = 3
    """So many are enough where a window has shown that it has changed."""
    settling: int = 128
    """Until this many outcomes, arms are only finding their places, and nothing is a change."""
    changed_memory: int = 1_024
    """An arm that has changed has this memory, in outcomes."""
    memory_growth: float = 0.5
    """That memory grows by this much with each outcome."""
    shift_windows: tuple[int, ...] = (32, 128, 512, 2_048, 8_192)
    shift_alarm: float = 4.75
    """Standard errors at which the level is taken to have shifted."""
    shift_calm: int = 4_096
    """A shift after this many calm outcomes is fully suspect."""
    shift_suspicion: float = 0.5
    """The probability that such a shift, if it is the first, has changed the order of the arms."""
    shift_evidence: float = 2.5
    """The log odds at which that is believed."""
    most_context_variance: float = 0.1
    """A shift adds at most this share of the noise's variance to the context's effects."""

    # Exploration
    softness: float = 0.53
    """The width of the probabilities, in standard errors of a gap. Thompson's is about 0.8."""
    softness_while_moving: float = 0.6
    """While the level moves, the leader's own pulls teach little, so the others get more."""
    crowd: int = 8
    """With more arms than this, their number spreads the traffic, and the width shrinks."""
    crowd_power: float = 0.2
    short_run: float = 200.0
    short_run_power: float = 0.3
    """With fewer outcomes an arm than that, the width shrinks by this power of the shortfall: a
    run may be too short to repay its exploring, and a long one makes up for it later."""
    softness_in_context: float = 0.18
    optimism_in_context: float = 1.0
    """Standard errors that are taken off each arm's expected loss, where the context decides."""
    least_explored_variance: float = 1 / 16
    """The share of the variance that is explored, where arms keep changing and so explore."""
    unseen: float = 14.0
    """Radii of good news that may be missing from the total of an arm with few pulls."""
    search_pulls: float = 100.0
    """Pulls, after which that hope fades."""
    search_start: float = 200.0
    """It takes full effect after this many outcomes for each arm: a short run cannot repay it."""
    floor: float = 0.01
    """The share that is first spread over the arms, in case one improves."""
    floor_span: int = 10_000
    """After this many outcomes, it falls with their square root."""
    least_floor: float = 0.001
    """The same, however long the run and however large the gap."""
    probe: float = 0.004
    """The share that an arm keeps if it changed while it had the traffic."""
    probe_urgency: float = 1.5
    """It is multiplied by this for each probe that is due since the arm was last played."""
    most_urgency: float = 4.0
    surprising_gain: float = 2.0
    """A latest outcome that is this many radii better than expected is as surprising as any."""
    most_raised_floor: float = 0.1
    """Surprisingly good outcomes raise an arm's floor by their likelihood ratio, up to this."""
    most_raised_floor_in_context: float = 0.015
    deciding_gain: float = 0.02
    """A context that gains this many deviations decides, and spreads the pulls by itself."""

    # Reports before a window's end, and after it
    fewest_reports: int = 8
    """Before they steer."""
    ratio_refit: float = 0.02
    """The arms' ratios are worked out again each time that the reports grow by this share."""
    report_clip: float = 8.0
    """A report counts as at most this many times the usual one."""
    report_size_memory: int = 1_024
    """Reports over which that usual size is kept."""
    ratio_gap: float = 1.0
    """The prior deviation of the logarithm of an arm's ratio. It only keeps the fit finite."""
    speed_gap: float = 1.5
    """Where arms differ in speed, the deviation of what that adds to it in the youngest cohort."""
    speed_evidence: float = 1.5
    """The log likelihood ratio at which they are taken to differ."""
    ratio_steadiness: float = 0.5
    """Below this, the context decides, and the arms' overall ratios would mislead."""

    # Trust in the context
    trial_share: float = 0.5
    """A part is tested at this share of its size, since a real one is often overestimated."""
    least_odds: float = -5.0
    """The log odds that a part of the context's effect is real stay between these, so that new
    evidence can turn them."""
    most_odds: float = 12.0
    ignored_odds: float = -3.5
    """Below these, it is not even computed."""

    # The regression on the context
    growth: float = 1.5
    """Columns and landmarks are chosen again each time that the outcomes grow by this factor."""
    rebuild_span: int = 2_048
    """Or after this many, if that is sooner."""
    refit: float = 0.035
    """The regression is solved each time that they grow by this share."""
    refit_span: int = 256
    """Or after this many."""
    long_run: int = 12_000
    """Past this many outcomes, those spans grow in proportion to them."""
    idle_refit: float = 3.0
    """It is solved this many times less often while the context decides nothing."""
    error_memory: int = 512
    """Outcomes over which its errors are averaged."""
    test_rows: int = 128
    """The latest contexts, on which its gain and its slopes are measured."""
    common: float = 0.015
    """A category has a column if this share of the latest outcomes have it."""
    least_landmarks: int = 16
    most_landmarks: int = 96
    landmarks_per_coefficient: float = 4.0
    """The kernel gets this many more for each of its coefficients that the data determine."""
    focus: float = 0.4
    """The kernel weighs a column by this power of its mean squared slope."""
    least_relevance: float = 1 / 128
    """That slope counts as at least this share of the columns' mean."""
    trend_ridge: float = 32.0
    """Steadies the fit of the kernel's linear part."""
    stretch: float = 8.0
    """A column keeps its gaps unless one is this many times the usual. Then only ranks count."""
    prior: float = 1.0
    """The variance of the linear effects, and of the kernel's, before any evidence."""
    sparse_prior: float = 0.03
    """That of each sparse term. Both are shares of the noise's."""
    prior_span: int = 32
    """After this many outcomes, both fade in proportion to them."""
    kernel_prior: float = 1 / 8
    """The kernel's faded prior, as a share of the linear effects'."""
    least_prior: float = 1 / 16
    """The data can take a prior down to this share of its faded value."""
    noise_prior_weight: float = 6.0
    """Outcomes' worth of the plain variance that keep a fit with no error from being sure."""
    standout_weight: float = 32.0
    """A sparse term needs this many outcomes before it can stand out from its field."""
    tight: float = 0.28
    """Where the noise is heavy and symmetric, the clip is this share of the radius."""
    heavy_share: float = 1 / 128
    """The noise is heavy if this share of the outcomes lie beyond the radius on each side."""
    symmetry: float = 0.25
    """It is symmetric if the rarer side has this share of the other's outliers."""
    clip_memory: int = 2_048

    # Drift
    drift_span: int = 96
    """The latest outcomes, on which its regressions are fitted."""
    drift_memory: float = 36.0
    """An outcome's weight there falls by a factor of e over this many."""
    drift_prior: float = 0.15
    """The variance of each coefficient, as a share of the noise's."""
    drift_columns: int = 6
    """More columns than this share as much variance between them."""
    drift_horizon: int = 16
    """They are judged by how they predict this many outcomes."""
    drift_takes_over: float = 0.4
    """With this much trust, they replace the other responses to change."""
    drift_block: int = 8
    """The length of a block while they count."""

    # Trees
    trees: int = 16
    depth: int = 10
    cuts: int = 5
    """Random ones, of which each node takes the best."""
    leaf_prior: float = 1.5
    """Outcomes' worth of its parent's mean that a node starts with."""
    regrow: float = 0.14
    """They are grown again each time that the outcomes grow by this share."""
    regrow_span: int = 1_024
    """Or after this many."""
    forest_share: float = 0.6
    """The most that the trees count for in a prediction, beside the regression."""
    least_forest_share: float = 0.1
    """With less, they wait for the next basis to be grown again."""
    forest_prior_weight: float = 4.0
    """Variances of dissent from the regression that they must show to earn half their share."""
    forest_memory: int = 2_048


C = Constants()

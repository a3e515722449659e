"""What the outliers add to each arm's mean: nothing for a glitch, or for a tail that all share."""

import math
from collections.abc import Iterator, Sequence

from longarm.learners.auto.exploration import LEAST_FAMILIARITY
from longarm.learners.auto.tail import Tail, Tally

# The shape of the Gamma prior on an arm's own rate. It is small, as such a tail tends to be
# either absent or far commoner than the pooled one.
_SHAPE = 0.1
_OWN_TAILS_EXPECTED = 6
# Past this many pulls, arms count alike towards the pooled rate, or it would be the leader's.
_FULL_VOICE = 200
# The posterior is skewed, and only its hopeful side is a reason to explore. So a good tail is
# given this many deviations as the benefit of the doubt, and a bad one's variance counts for less.
_HOPE = 0.5
_BAD_VARIANCE = 0.25
# Where arms keep changing, a name may be a mere slot, and no forced pulls would put a wrong
# belief right. So an outlier must repeat this many more times, and own tails are thought rarer.
_REPEATS_AS_ARMS_CHANGE = 3

_NOTHING = Tally()


def tail_effects(
    tails: Sequence[Tail], contamination: float, familiarity: float
) -> tuple[list[float], list[float]]:
    """For each arm, the mean and variance of what its tail adds beyond the pooled tail."""
    means, variances = [0.0] * len(tails), [0.0] * len(tails)
    prior_odds = min(1.0, _OWN_TAILS_EXPECTED / len(tails)) * max(familiarity, LEAST_FAMILIARITY)
    extra_repeats = _REPEATS_AS_ARMS_CHANGE * (1 - familiarity)
    for band in _believed_bands(tails, contamination, extra_repeats):
        hope, weight = (_HOPE, 1.0) if band < 0 else (0.0, _BAD_VARIANCE)
        for index, (mean, variance) in enumerate(_band_effects(tails, band, prior_odds)):
            means[index] += mean - hope * math.sqrt(variance)
            variances[index] += weight * variance
    return means, variances


def _believed_bands(
    tails: Sequence[Tail], contamination: float, extra_repeats: float
) -> Iterator[int]:
    """Those that repeat in some arm, and hold more outliers than lies could account for."""
    lies = contamination * sum(tail.pulls for tail in tails)
    tails = [tail for tail in tails if tail.bands]
    bands = {band for tail in tails for band, tally in tail.bands.items() if tally.count > 0.01}
    for side in (1, -1):
        this_far = [0.0] * len(tails)
        for band in sorted((band for band in bands if band * side > 0), key=abs, reverse=True):
            for index, tail in enumerate(tails):
                this_far[index] += tail.bands.get(band, _NOTHING).count
            counts = zip(this_far, tails, strict=True)
            repeats = any(
                count > _needed(band, tail.pulls) + extra_repeats for count, tail in counts
            )
            if repeats and sum(this_far) > 2 * (lies + math.sqrt(lies)):
                yield band


def _needed(band: int, pulls: float) -> float:
    """The larger the claim, and the longer it has had to repeat, the more outliers it takes.

    Good news gets longer: to believe it is to play the arm, which soon settles the matter.
    """
    patience = 0.004 if band < 0 else 0.02
    return 0.15 * (abs(band) - 1) + patience * abs(band) * math.sqrt(pulls)


def _band_effects(
    tails: Sequence[Tail], band: int, prior_odds: float
) -> Iterator[tuple[float, float]]:
    """Each arm has either the pooled rate or one of its own, as its count makes likely."""
    tallies = [tail.bands.get(band, _NOTHING) for tail in tails]
    pairs = list(zip(tails, tallies, strict=True))
    voices = sum(tail.pulls / (tail.pulls + _FULL_VOICE) for tail in tails)
    rate = sum(tally.count / (tail.pulls + _FULL_VOICE) for tail, tally in pairs) / voices
    size = sum(tally.excess for tally in tallies) / sum(tally.count for tally in tallies)
    prior_pulls, log_rate = _SHAPE / rate, math.log(rate)
    constant = math.log(prior_odds) + _SHAPE * math.log(prior_pulls) - math.lgamma(_SHAPE)
    for tail, tally in pairs:
        shape, pulls = tally.count + _SHAPE, tail.pulls + prior_pulls
        if_own = constant + math.lgamma(shape) - shape * math.log(pulls)
        if_pooled = tally.count * log_rate - tail.pulls * rate
        own = (1 + math.tanh((if_own - if_pooled) / 2)) / 2
        own_effect = (tally.excess + size) / (tally.count + 1) * shape / pulls
        difference = own_effect - rate * size
        yield own * difference, own * (own_effect**2 / shape + (1 - own) * difference**2)

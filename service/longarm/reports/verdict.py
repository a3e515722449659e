"""Is it working? One sentence, which claims only what the intervals support."""

from collections.abc import Mapping
from typing import Literal

from longarm.common.values import Answer
from longarm.experiments.settings import ExperimentSettings
from longarm.statistics.intervals import Interval

_FAVOURED = 0.75


class Verdict(Answer):
    code: Literal["too_early", "beats_holdout", "trails_holdout", "best_arm"]
    sentence: str


def judge(
    settings: ExperimentSettings,
    estimates: Mapping[str, Interval | None],
    shares: Mapping[str, float],
    lift: Interval | None,
) -> Verdict:
    """`estimates` and `shares` hold the active arms."""
    more_is_better = settings.objective == "reward"
    if lift and (lift.low > 0 or lift.high < 0):
        better = (lift.estimate > 0) == more_is_better
        near, far = sorted((abs(lift.low), abs(lift.high)))
        return Verdict(
            code="beats_holdout" if better else "trails_holdout",
            sentence=f"The learner {'beats' if better else 'does worse than'} the holdout: its "
            f"mean {settings.objective} is {'higher' if lift.estimate > 0 else 'lower'} by "
            f"{figure(abs(lift.estimate))} (95% interval {figure(near)} to {figure(far)}).",
        )
    if best := _clear_best(estimates, more_is_better):
        return Verdict(
            code="best_arm",
            sentence=f"“{best}” has the best mean {settings.objective}: its interval is clear of "
            "every other active arm's.",
        )
    unproven = (
        "the learner is not yet clear of the holdout"
        if settings.holdout
        else "no arm is clear of all the others yet"
    )
    # A learner stops trying an arm long before it is proven worse, so this can last.
    favourite = max(shares, key=lambda name: shares[name], default="")
    if shares.get(favourite, 0) >= _FAVOURED and estimates[favourite] and not settings.paused_on:
        unproven += f", though “{favourite}” gets {shares[favourite]:.0%} of the recent picks"
    return Verdict(code="too_early", sentence=f"Too early to tell: {unproven}.")


def figure(value: float) -> str:
    """Three significant digits, with an exponent only for the very large or small."""
    return f"{value:,.0f}" if 100 <= abs(value) < 1e12 else f"{value:.3g}"


def _clear_best(estimates: Mapping[str, Interval | None], more_is_better: bool) -> str | None:
    ranges = sorted(
        (at.low, at.high, name) if more_is_better else (-at.high, -at.low, name)
        for name, at in estimates.items()
        if at
    )
    if len(ranges) < max(2, len(estimates)):
        return None
    *others, (worst_case, _, leader) = ranges
    return leader if all(best_case < worst_case for _, best_case, _ in others) else None

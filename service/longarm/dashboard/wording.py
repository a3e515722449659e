"""Numbers, times and messages as people read them."""

from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise

from longarm.common.instants import to_datetime
from longarm.reports import wording
from longarm.reports.schemas import ArmResult, MetricArm
from longarm.runtime.clock import clock
from longarm.verdict.estimates import Interval

UNITS = (("day", 86_400), ("hour", 3_600), ("minute", 60), ("second", 1))
_MAGNITUDES = (("T", 1e12), ("B", 1e9), ("M", 1e6), ("k", 1e3))


def count(number: int) -> str:
    return f"{number:,}"


def figure(value: float | None, extra: int = 0) -> str:
    """Rounded as the verdict rounds, so that a page never shows one number in two ways."""
    return "–" if value is None else wording.figure(value + 0.0, extra).replace("-", "−")


def digits_of(interval: Interval) -> int:
    return wording.extra_digits(pairwise([interval.low, interval.estimate, interval.high]))


def digits_among(arms: Sequence[ArmResult | MetricArm]) -> int:
    """The extra digits that show each arm's interval, and tell apart arms that clearly differ."""
    means = sorted(arm.mean for arm in arms if arm.mean is not None) or [0]
    known = sorted((arm.estimate for arm in arms if arm.estimate), key=lambda one: one.estimate)
    pairs = [(means[0], means[-1]), *((one.low, one.high) for one in known)]
    pairs += [(a.estimate, b.estimate) for a, b in pairwise(known) if a.high < b.low]
    # Among many arms, two means are always close by chance, so that earns one digit at most.
    return max(wording.extra_digits(pairs), min(wording.extra_digits(pairwise(means)), 1))


def exact(setting: object) -> str:
    return str(setting).removesuffix(".0")


def signed(value: float, extra: int = 0) -> str:
    return ("+" if value > 0 else "") + figure(value, extra)


def brief(value: float, extra: int = 0) -> str:
    """A number that is short enough for an axis, such as 1.5k."""
    suffix, size = _magnitude(value)
    return figure(value / size, extra) + suffix


def briefs(ticks: Sequence[float]) -> list[str]:
    _, size = _magnitude(max(map(abs, ticks)))
    extra = wording.extra_digits(pairwise(tick / size for tick in ticks))
    return [brief(tick, extra) for tick in ticks]


def _magnitude(value: float) -> tuple[str, float]:
    return next((each for each in _MAGNITUDES if abs(value) >= each[1]), ("", 1))


def percent(share: float) -> str:
    if 0 < share < 0.01:
        return "<1%"
    return ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def duration(seconds: float) -> str:
    """A length of time, in the largest unit that keeps it exact."""
    unit, size = next((unit for unit in UNITS if seconds % unit[1] == 0), UNITS[-1])
    return _amount(seconds / size, unit)


def ago(time: datetime) -> str:
    seconds = (to_datetime(clock()) - time).total_seconds()
    if seconds < 5:
        return "just now"
    unit, size = next(unit for unit in UNITS if seconds >= unit[1])
    return f"{_amount(seconds // size, unit)} ago"


def sentence(message: str) -> str:
    return f"{message[:1].upper()}{message[1:].removesuffix('.')}."


def _amount(number: float, unit: str) -> str:
    return f"{number:,.15g} {unit}{'' if number == 1 else 's'}"

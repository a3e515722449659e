"""Numbers, times and messages as people read them."""

from datetime import UTC, datetime

from longarm.reports import wording

_UNITS = (("day", 86_400), ("hour", 3_600), ("minute", 60), ("second", 1))
_MAGNITUDES = (("T", 1e12), ("B", 1e9), ("M", 1e6), ("k", 1e3))


def count(number: int) -> str:
    return f"{number:,}"


def figure(value: float | None) -> str:
    """Rounded as the verdict rounds, so that a page never shows one number in two ways."""
    return "–" if value is None else wording.figure(value + 0.0).replace("-", "−")


def exact(setting: object) -> str:
    return str(setting).removesuffix(".0")


def signed(value: float) -> str:
    return f"+{figure(value)}" if value > 0 else figure(value)


def brief(value: float) -> str:
    """Short enough for an axis."""
    for suffix, size in _MAGNITUDES:
        if abs(value) >= size:
            return figure(value / size) + suffix
    return figure(value)


def percent(share: float) -> str:
    if 0 < share < 0.01:
        return "<1%"
    return ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def duration(seconds: float) -> str:
    """In the largest unit that keeps it exact."""
    unit, size = next((unit for unit in _UNITS if seconds % unit[1] == 0), _UNITS[-1])
    return _amount(seconds / size, unit)


def ago(time: datetime) -> str:
    seconds = (datetime.now(UTC) - time).total_seconds()
    if seconds < 5:
        return "just now"
    unit, size = next(unit for unit in _UNITS if seconds >= unit[1])
    return f"{_amount(seconds // size, unit)} ago"


def sentence(message: str) -> str:
    return f"{message[:1].upper()}{message[1:].removesuffix('.')}."


def _amount(number: float, unit: str) -> str:
    return f"{number:,.10g} {unit}{'' if number == 1 else 's'}"

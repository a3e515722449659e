"""The account of one limited metric: what was spent, and so what may be spent next."""

import math
from typing import NamedTuple, Self

from msgspec import Struct, structs

_MEMORY = 20_000
"""The mean that is kept is of about this many decisions, so that no bad week is owed for ever."""
_MEMORY_IN_DELAYS = 20
_SHORTEST_REPAYMENT, _REPAYMENT_SHARE = 100, 0.08
_RESERVE, _CREDIT = 1.0, 3.0
"""In standard deviations of the balance: how much is kept in hand, and how much more of what was
saved may be spent."""


class Limit(NamedTuple):
    value: float
    sign: int
    """Times this, more of the metric is worse."""


class Spending(Struct, array_like=True, frozen=True):
    """Sums over the metric's values, of which the older count less."""

    count: float = 0.0
    total: float = 0.0
    allowed: float = 0.0
    """By the limits that held when the decisions were made."""
    surprise: float = 0.0
    """The values less their forecasts."""
    squares: float = 0.0
    """Of the values less their limits."""
    delay: float = 0.0
    """How many other values came while each was on its way."""

    @classmethod
    def of(cls, value: float, limit: float, forecast: float, delay: float) -> Self:
        return cls(1, value, limit, value - forecast, (value - limit) ** 2, delay)

    def then(self, later: Self) -> Self:
        memory = max(_MEMORY, _MEMORY_IN_DELAYS * self.delay / max(self.count, 1))
        kept = 1 - later.count / memory
        pairs = zip(structs.astuple(self), structs.astuple(later), strict=True)
        return type(self)(*(kept * mine + theirs for mine, theirs in pairs))

    def target(self, limit: Limit) -> float:
        """For the mean of the forecasts, times the limit's sign.

        A debt is paid back more slowly than reports arrive, or it would be paid many times over.
        """
        count = max(self.count, 1)
        horizon = max(_SHORTEST_REPAYMENT, _REPAYMENT_SHARE * count, 2 * self.delay / count)
        luck = math.sqrt(self.squares / count * horizon / 2)
        debt = max(limit.sign * (self.total - self.allowed) + _RESERVE * luck, -_CREDIT * luck)
        return limit.sign * (limit.value - self.surprise / count) - debt / horizon

"""The account of one limit: what has been spent since it was set, and what may be spent next."""

import math
from typing import NamedTuple

from msgspec import Struct, field

from longarm.learners.limits.usage import Limit, MetricValue, Usage
from longarm.learners.memory import MAX_REMEMBERED_ARMS
from longarm.learners.thinning import Thinning

_MEMORY = 20_000
"""The account covers about this many requests, so that old overspending is not owed for ever."""
_MEMORY_IN_DELAYS = 20
_SHORTEST_REPAYMENT, _REPAYMENT_SHARE = 100, 0.15
_RESERVE, _CREDIT = 0.4, 3.0
"""The safety margin, and the most savings that may be spent, in standard deviations of the balance.
"""
_OPEN_REQUESTS = 1_024
"""For a quantile, the attempts of this many latest requests with backups are added up."""
_ENOUGH_VALUES, _NEARLY_ALL, _COST_RATIO = 8, 0.95, 2.0
"""See `Spending.distrusts_default`."""
_FORGOTTEN = 0.01
_OTHER_ARMS = ""


class ArmSpending(Struct, array_like=True):
    """One arm's sums, in which older calls count less."""

    counted: float = 0.0
    """The number of calls, including those without feedback."""
    valued: float = 0.0
    """The number of calls that have a value, which may be the default."""
    reported: float = 0.0
    """The weight of the calls whose value is not the default."""
    total: float = 0.0
    """The weighted total of those calls' measures."""
    defaulted: float = 0.0
    default_total: float = 0.0

    @property
    def calls(self) -> float:
        return max(self.counted, self.valued)


class Errors(Struct, array_like=True):
    """Sums over a sample of the values. They determine how fast the spending can be corrected."""

    count: float = 0.0
    surprise: float = 0.0
    """The total of the measures minus their forecasts."""
    squares: float = 0.0
    """The total squared distance of the measures from the bound."""
    delay: float = 0.0
    """The total of the delays, each counted in other values that arrived meanwhile."""


class Balance(NamedTuple):
    requests: float = 0.0
    total: float = 0.0
    estimated: float = 0.0
    """The share of the calls that have no value, and count as their arm's mean."""
    surprise: float = 0.0
    variance: float = 0.0
    delay: float = 0.0
    """The mean delay of a value, in requests."""

    def target(self, limit: Limit, calls_per_request: float) -> float:
        """Returns the mean forecast cost to aim for in a call, times the limit's side.

        A debt is repaid more slowly than feedback arrives, or it would be repaid many times over.
        """
        horizon = max(_repayment(self.requests), 2 * self.delay)
        noise = math.sqrt(self.variance * horizon / 2)
        debt = limit.side * (self.total - self.requests * limit.bound)
        debt = max(debt + _RESERVE * noise, -_CREDIT * noise)
        allowed = limit.side * limit.bound - debt / horizon
        return allowed / calls_per_request - limit.side * self.surprise


class Spending(Struct, array_like=True):
    limit: Limit
    since: int
    """The time of the earliest decision in the account."""
    latest: int = 0
    """The highest serial in the account."""
    arms: dict[str, ArmSpending] = {}
    errors: Errors = field(default_factory=Errors)
    last_counts: dict[str, int] = {}
    """Each arm's latest count of calls."""
    so_far: dict[int, float] = {}
    """For each request, the sum of its attempts' values."""
    faded_at: float = 0.0
    """The number of requests in the account when its sums last faded."""
    thinning: Thinning = field(default_factory=Thinning)
    """Selects the values that the metric's model learns."""
    backups: float = 0.0
    """The number of calls that were backups, and so not new requests."""
    last_backups: int | None = None

    def add(self, usage: Usage, value: MetricValue | None) -> float:
        """Counts a call, and returns what its value adds to the measure of its request."""
        self.latest, self.since = max(self.latest, usage.serial), min(self.since, usage.made_at)
        name = usage.choice.arm.name
        if name not in self.arms and len(self.arms) >= MAX_REMEMBERED_ARMS:
            name = _OTHER_ARMS
        arm = self.arms.setdefault(name, ArmSpending())
        if usage.counts and name != _OTHER_ARMS:
            calls, backups = usage.counts
            last = self.last_counts.get(name, calls - (not usage.is_backup))
            arm.counted, self.last_counts[name] = (
                arm.counted + max(calls - last, 0),
                max(calls, last),
            )
            last = backups if self.last_backups is None else self.last_backups
            self.backups, self.last_backups = (
                self.backups + max(backups - last, 0),
                max(backups, last),
            )
        if value is None:
            return 0.0
        if value.before is None:
            arm.valued += 1
        else:
            self._count(arm, usage, value, value.before, -1)
        return self._count(arm, usage, value, value.after, 1)

    def note_error(
        self, measure: float, forecast: float | None, weight: float, delay: float
    ) -> None:
        errors = self.errors
        errors.count += weight
        errors.surprise += 0.0 if forecast is None else weight * (measure - forecast)
        errors.squares += weight * (measure - self.limit.bound) ** 2
        errors.delay += weight * delay

    def distrusts_default(self, name: str) -> bool:
        """Whether this arm's defaults are probably missing values.

        That is assumed where a far cheaper arm sends a value for nearly every call. For metrics
        that a default is meant for, such as errors or refunds, no arm does so.
        """
        own, side = self.arms.get(name), self.limit.side
        if not (own and own.defaulted > _FORGOTTEN and own.reported > _FORGOTTEN):
            return False
        default = own.default_total / own.defaulted
        excess = side * (own.total / own.reported - default)
        return any(
            one.reported >= max(_ENOUGH_VALUES, _NEARLY_ALL * (one.reported + one.defaulted))
            and 0 <= _COST_RATIO * side * (one.total / one.reported - default) < excess
            for other, one in self.arms.items()
            if other != _OTHER_ARMS
        )

    def balance(self) -> Balance:
        """Sums the account. A call without a value counts as its arm's mean, or the worst arm's."""
        means, known = {}, 0.0
        for name, arm in self.arms.items():
            is_believed = not self.distrusts_default(name)
            if (weight := arm.reported + is_believed * arm.defaulted) > _FORGOTTEN:
                means[name] = (arm.total + is_believed * arm.default_total) / weight
                known += arm.valued - (not is_believed) * arm.defaulted
        if not (means and (requests := self.requests) > 0):
            return Balance()
        worst = max(means.values(), key=lambda mean: self.limit.side * mean)
        calls, errors = sum(arm.calls for arm in self.arms.values()), self.errors
        count = max(errors.count, 1)
        return Balance(
            requests,
            sum(arm.calls * means.get(name, worst) for name, arm in self.arms.items()),
            max(1 - known / calls, 0.0),
            errors.surprise / count,
            errors.squares / count,
            errors.delay / count * requests / max(known, 1),
        )

    @property
    def requests(self) -> float:
        return max(sum(arm.calls for arm in self.arms.values()) - self.backups, 0)

    def fade(self) -> None:
        delay = self.errors.delay / max(self.errors.count, 1)
        new = max(self.requests - self.faded_at, 0)
        kept = math.exp(-new / max(_MEMORY, _MEMORY_IN_DELAYS * delay))
        for arm in self.arms.values():
            _scale(arm, kept)
        # A model's early errors are large, and say nothing of its present ones.
        _scale(self.errors, math.exp(-new / _repayment(self.requests)))
        for name in [name for name, arm in self.arms.items() if arm.calls < _FORGOTTEN]:
            del self.arms[name]
            self.last_counts.pop(name, None)
        self.backups *= kept
        self.faded_at = self.requests

    def _count(
        self, arm: ArmSpending, usage: Usage, value: MetricValue, amount: float, times: int
    ) -> float:
        limit, request = self.limit, usage.request
        measure = times * limit.measure(amount)
        if request is not None and limit.quantile is not None:
            earlier = self.so_far.pop(request, None)
            total = self.so_far[request] = (earlier or 0.0) + times * amount
            if earlier is not None:
                measure = limit.measure(total) - limit.measure(earlier)
            if len(self.so_far) > _OPEN_REQUESTS:
                del self.so_far[next(iter(self.so_far))]
        if amount == value.default:
            arm.defaulted += times
            arm.default_total += measure
        else:
            arm.reported += times * value.weight
            arm.total += measure * value.weight
        return measure


def _repayment(requests: float) -> float:
    """Returns the number of requests over which a debt is repaid."""
    return max(_SHORTEST_REPAYMENT, _REPAYMENT_SHARE * requests)


def _scale(sums: Struct, factor: float) -> None:
    for name in sums.__struct_fields__:
        setattr(sums, name, factor * getattr(sums, name))

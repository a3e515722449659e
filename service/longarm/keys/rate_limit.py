"""A token bucket for each client key and address, so one visitor cannot shut out the rest."""

import time
from ipaddress import IPv6Address

from longarm.common.errors import ForbiddenError
from longarm.http.problems import RateLimitedError

Sender = tuple[str | None, str]
"""A key's id, and a network."""

_BURST_SECONDS = 5
_MOST_DEBT_SECONDS = 10
"""Visitors behind one proxy share a bucket, so none of them may make the others wait longer."""
_REMEMBERED = 50_000


class RateLimit:
    def __init__(self, rate: float) -> None:
        self._rate = rate
        self._full_at: dict[Sender, float] = {}
        self._prepaid: dict[Sender, float] = {}

    def check(self, sender: Sender) -> None:
        """Refuse a request while its sender is in debt."""
        if (wait := self._debt(sender)) > 0:
            raise RateLimitedError(wait)

    def take(self, sender: Sender, items: int) -> None:
        """Charge for a request. It may overdraw the bucket, and its sender then waits that much
        longer.
        """
        if items >= (most := self._rate * (_BURST_SECONDS + _MOST_DEBT_SECONDS)):
            raise ForbiddenError(f"with a client key a request must have under {most:,.0f} items")
        if (wait := self._debt(sender) + items / self._rate - _MOST_DEBT_SECONDS) > 0:
            raise RateLimitedError(wait)
        self.charge(sender, items)

    def prepay(self, sender: Sender, items: float) -> None:
        """Charge for a request that must not overdraw the bucket.

        If the bucket holds too little, the request is refused, and what it has paid is kept for the
        next attempt. So a request that costs more than a full bucket still gets through in the end.
        """
        # A small request must not use up what another visitor has paid towards a large one.
        fits = self._debt(sender) + items / self._rate <= 0
        paid = 0 if fits else self._prepaid.pop(sender, 0)
        if paid < items:
            paid += self.charge(sender, items - paid)
            if (wait := self._debt(sender)) > 0:
                _remember(self._prepaid, sender, paid)
                raise RateLimitedError(wait)

    def charge(self, sender: Sender, items: float) -> float:
        """Charge for as many of the items as the limit on debt allows, and return that number."""
        now = time.monotonic()
        full_at = max(now, self._full_at.pop(sender, now))
        items = min(items, (now + _BURST_SECONDS + _MOST_DEBT_SECONDS - full_at) * self._rate)
        _remember(self._full_at, sender, full_at + items / self._rate)
        return items

    def _debt(self, sender: Sender) -> float:
        """The sender's debt in seconds. It is negative while the bucket has tokens."""
        now = time.monotonic()
        return max(self._full_at.get(sender, now) - now, 0) - _BURST_SECONDS


def network_of(address: str) -> str:
    """The address to limit by. For IPv6 this is the /64, since one subscriber has all of it."""
    if ":" not in address:
        return address
    try:
        parsed = IPv6Address(address)
    except ValueError:  # a proxy may forward any text
        return address
    return str(parsed.ipv4_mapped or parsed.packed[:8].hex())


def _remember(values: dict[Sender, float], sender: Sender, value: float) -> None:
    values[sender] = value
    if len(values) > _REMEMBERED:
        del values[next(iter(values))]

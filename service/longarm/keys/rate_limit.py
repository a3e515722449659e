"""A token bucket for each client key and address, so one visitor cannot shut out the rest."""

import time

from longarm.http.problems import RateLimitedError

_BURST_SECONDS = 5
_REMEMBERED = 50_000


class RateLimit:
    def __init__(self, rate: float) -> None:
        self._rate = rate
        self._full_at: dict[tuple[str | None, str], float] = {}

    def check(self, key_id: str | None, address: str) -> None:
        now = time.monotonic()
        if (wait := self._full_at.get((key_id, address), now) - now - _BURST_SECONDS) > 0:
            raise RateLimitedError(wait)

    def charge(self, key_id: str | None, address: str, items: float) -> None:
        """A request may overdraw the bucket; its sender then waits that much longer."""
        now = time.monotonic()
        full_at = max(now, self._full_at.pop((key_id, address), now))
        self._full_at[key_id, address] = full_at + items / self._rate
        if len(self._full_at) > _REMEMBERED:
            del self._full_at[next(iter(self._full_at))]

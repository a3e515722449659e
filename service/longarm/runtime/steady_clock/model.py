from typing import NamedTuple, Self

from longarm.common.instants import SECOND, Instant

TRUSTED_AFTER = 3_600 * SECOND
_NEGLIGIBLE_LAG = SECOND


class ClockReading(NamedTuple):
    time: Instant
    lag: int
    """The smallest lead that any server's clock has had over `time` since `lagging_since`."""
    lagging_since: Instant

    def advanced(self, counted: Instant, system: Instant) -> Self:
        """`counted` is the time that one process has counted up to, and `system` is its system
        time.
        """
        time = min(max(self.time, counted), system)
        lag = min(self.lag, system - time)
        if lag > _NEGLIGIBLE_LAG and time - self.lagging_since < TRUSTED_AFTER:
            return self._replace(time=time, lag=lag)
        return self._replace(time=time + lag, lag=system - time - lag, lagging_since=time + lag)

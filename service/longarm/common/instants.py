"""Points in time, as whole microseconds since 1970 UTC."""

from datetime import UTC, datetime, timedelta

Instant = int

SECOND = 1_000_000
MILLISECOND = 1_000

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def to_datetime(instant: Instant) -> datetime:
    return _EPOCH + instant * _MICROSECOND


def from_datetime(time: datetime) -> Instant:
    return (time - _EPOCH) // _MICROSECOND

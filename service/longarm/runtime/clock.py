"""The one place where the service asks for the time."""

import time

from longarm.common.instants import Instant


def clock() -> Instant:
    return time.time_ns() // 1_000

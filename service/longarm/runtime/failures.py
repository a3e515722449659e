"""Logs faults without leaking what users sent."""

import logging
import traceback

from cachetools import TTLCache

from longarm.common.errors import UnavailableError
from longarm.database.connection import driver_error

_log = logging.getLogger(__name__)
_logged_lately: TTLCache[type, None] = TTLCache(maxsize=10, ttl=10)


def log_failure(error: BaseException) -> None:
    """Log the traceback without the error's message, which may quote an outcome or a context."""
    trace = "".join(traceback.format_tb(error.__traceback__))
    _log.error("Unexpected %s\n%s", type(error).__name__, trace)


def log_outage(error: UnavailableError) -> None:
    """Log an outage, at most once in ten seconds for each kind."""
    if type(error) not in _logged_lately:
        _logged_lately[type(error)] = None
        cause = str(driver_error(error)).partition("\n")[0]
        _log.error("Answering 503, %s: %s", error.code, cause)

"""Logging a fault without leaking what users sent."""

import logging
import traceback

_log = logging.getLogger(__name__)


def log_failure(error: BaseException) -> None:
    """Log where it happened, but not its message: that may quote an outcome or a context."""
    trace = "".join(traceback.format_tb(error.__traceback__))
    _log.error("Unexpected %s\n%s", type(error).__name__, trace)

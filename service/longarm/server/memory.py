"""How a serving process allocates and collects memory."""

import ctypes
import gc
import platform

# At Python's default of 700, a batch's short-lived objects would be searched for cycles many times.
_OBJECTS_BETWEEN_COLLECTIONS = 20_000
_M_ARENA_MAX = -8


def tune_memory() -> None:
    """Call this after all imports, and before any thread starts."""
    gc.freeze()  # or every full collection would walk everything that was imported
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    if platform.libc_ver()[0] == "glibc":
        # Each thread would otherwise keep a heap as large as the largest report that it has made.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)

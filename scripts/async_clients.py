"""Turns the source of a blocking client into that of its asyncio twin.

A client's methods do their I/O only through `self._run` and `self._send`, so a few substitutions
are enough. mypy finds an `await` that they miss.
"""

import re

_SUBSTITUTIONS = (
    (r'\A"""The blocking', '"""The asyncio'),
    (r"\bclass (\w*Client)\(", r"class Async\1("),
    (r"\bSyncRunner\b", "AsyncRunner"),
    (r"\bhttpx\.Client\b", "httpx.AsyncClient"),
    (r"\bIterator\b", "AsyncIterator"),
    (r"\bcontextmanager\b", "asynccontextmanager"),
    (r"\bresponse\.close\(", "await response.aclose("),
    (r"\n    def (?!_)", "\n    async def "),
    (r"\bwith self\.stream\(", "async with self.stream("),
    (r"\bself\._(run|send)\(", r"await self._\1("),
)


def async_source(source: str) -> str:
    for pattern, replacement in _SUBSTITUTIONS:
        source = re.sub(pattern, replacement, source)
    return source

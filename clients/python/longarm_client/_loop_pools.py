"""A connection pool for each event loop, since a connection works only on the loop that made it."""

import asyncio
from collections.abc import AsyncGenerator, Callable

import httpx


class LoopPools:
    def __init__(self, connect: Callable[[], httpx.AsyncClient]) -> None:
        self._connect, self._is_closed = connect, False
        self._pools: dict[
            asyncio.AbstractEventLoop, tuple[httpx.AsyncClient, AsyncGenerator[None, None]]
        ] = {}

    async def current(self) -> httpx.AsyncClient:
        if self._is_closed:
            raise RuntimeError("this client has been closed")
        loop = asyncio.get_running_loop()
        if loop not in self._pools:
            for ended in [one for one in list(self._pools) if one.is_closed()]:
                self._pools.pop(ended, None)
            pool = self._connect()
            self._pools[loop] = pool, (closer := _close_with_loop(pool))
            await anext(closer)
        return self._pools[loop][0]

    async def aclose(self) -> None:
        """Closes the current loop's pool. The pool of any other loop closes when that loop ends."""
        self._is_closed = True
        if found := self._pools.pop(asyncio.get_running_loop(), None):
            await found[1].aclose()


async def _close_with_loop(pool: httpx.AsyncClient) -> AsyncGenerator[None, None]:
    """`asyncio.run` finishes every unfinished generator before it closes its loop."""
    try:
        yield
    finally:
        await pool.aclose()

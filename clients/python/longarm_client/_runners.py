"""Runs the operations of `_steps.py`, with blocking I/O or with asyncio."""

import asyncio
import os
import ssl
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any, Generic, Self, TypeVar, cast
from urllib.request import getproxies, proxy_bypass

import httpx

from longarm_client._attempts import Attempts, parsed, refusal
from longarm_client._errors import UnavailableError
from longarm_client._loop_pools import LoopPools
from longarm_client._outages import Outages
from longarm_client._process import PerProcess
from longarm_client._steps import Call, Steps, T

Http = TypeVar("Http", httpx.Client, httpx.AsyncClient)

DEFAULT_TIMEOUT = 5.0
DEFAULT_RETRIES = 2


class Runner(ABC, Generic[Http]):
    _http_class: type[Http]
    _passes_trace = False

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        timeout: float = DEFAULT_TIMEOUT,
        retries: int = DEFAULT_RETRIES,
    ) -> None:
        """`url` and `key` default to `LONGARM_URL` and `LONGARM_KEY`; an empty key sends none.

        `timeout` is in seconds, and covers a call's retries and the pauses between them too.
        """
        if not timeout > 0 or retries < 0:
            raise ValueError("`timeout` must be above 0, and `retries` at least 0")
        address = _address(url or os.environ.get("LONGARM_URL") or "http://127.0.0.1:8000")
        self._key = (os.environ.get("LONGARM_KEY", "") if key is None else key).strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise ValueError("the key contains a character that is not printable ASCII")
        self._timeout = timeout
        self._retries = retries
        self._address = address
        self._connect: Callable[[], Http] = partial(
            self._http_class,
            base_url=address,
            headers={"Authorization": f"Bearer {self._key}"} if self._key else None,
            proxy=_proxy(address),
            trust_env=False,
            # Loading the trusted certificates is slow, and plain HTTP has no use for them.
            verify=httpx.create_ssl_context()
            if address.scheme == "https"
            else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
        )
        try:
            self._connect()  # This opens no connection. It finds a bad proxy now, and not in `act`.
        except (ValueError, ImportError, httpx.InvalidURL) as error:
            raise ValueError(f"the environment's proxy cannot be used: {error}") from None
        self._outages = PerProcess(lambda: Outages(self._run_apart))
        self._prepare()

    @abstractmethod
    def _prepare(self) -> None:
        """Set up the pools of connections."""

    def _blocking_copy(self, least_timeout: float = 0) -> "SyncRunner":
        """A blocking runner with its own connections, for use in a background thread."""
        url, timeout = str(self._address), max(self._timeout, least_timeout)
        return SyncRunner(url, self._key, timeout=timeout, retries=self._retries)

    def _release(self) -> None:
        """Ends the background work when the client is closed. This may block."""
        self._outages.get().close()

    def _run_apart(self, steps: Steps[None]) -> None:
        with self._blocking_copy() as runner:
            runner._run(steps)


class SyncRunner(Runner[httpx.Client]):
    _http_class = httpx.Client

    def _prepare(self) -> None:
        self._pool = PerProcess(self._connect)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._release()
        self._pool.get().close()

    def _run(self, steps: Steps[T]) -> T:
        try:
            step = next(steps)
            while True:
                try:
                    result = self._answer(step) if isinstance(step, Call) else step()
                except Exception as error:
                    step = steps.throw(error)
                else:
                    step = steps.send(result)
        except StopIteration as finished:
            return cast(T, finished.value)

    def _answer(self, call: Call) -> Any:
        response = self._send(call)
        # A response and its stream refer to each other, which would keep the body in memory until
        # the next garbage collection.
        response.stream = httpx.ByteStream(b"")
        return parsed(response)

    def _send(self, call: Call, stream: bool = False) -> httpx.Response:
        http = self._pool.get()
        attempts = Attempts(http, call, self._timeout, self._retries, self._passes_trace)
        while True:
            try:
                with attempts.blocking() as request:
                    response = http.send(request, stream=stream)
                    if response.is_success or (call.etag and response.status_code == 304):
                        return response
                    response.read()
                raise refusal(response)
            except (httpx.RequestError, UnavailableError) as failure:
                time.sleep(attempts.pause_after(failure))


class AsyncRunner(Runner[httpx.AsyncClient]):
    _http_class = httpx.AsyncClient

    def _prepare(self) -> None:
        self._pools = PerProcess(lambda: LoopPools(self._connect))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        await asyncio.to_thread(self._release)
        await self._pools.get().aclose()

    async def _run(self, steps: Steps[T]) -> T:
        try:
            step = next(steps)
            while True:
                try:
                    if isinstance(step, Call):
                        result = parsed(await self._send(step))
                    else:
                        result = await asyncio.to_thread(step)
                except Exception as error:
                    step = steps.throw(error)
                else:
                    step = steps.send(result)
        except StopIteration as finished:
            return cast(T, finished.value)

    async def _send(self, call: Call, stream: bool = False) -> httpx.Response:
        http = await self._pools.get().current()
        attempts = Attempts(http, call, self._timeout, self._retries, self._passes_trace)
        while True:
            try:
                async with attempts.awaited() as request:
                    response = await http.send(request, stream=stream)
                    if response.is_success:
                        return response
                    await response.aread()
                raise refusal(response)
            except (httpx.RequestError, UnavailableError) as failure:
                await asyncio.sleep(attempts.pause_after(failure))


def _proxy(address: httpx.URL) -> str | None:
    """The environment's proxy for this server. httpx would fail on a range in `NO_PROXY`."""
    proxies = getproxies()
    proxy = proxies.get(address.scheme) or proxies.get("all")
    if not proxy or address.host in ("127.0.0.1", "localhost", "::1"):
        return None  # a proxy cannot reach this machine's loopback
    if proxy_bypass(address.netloc.decode()) or proxy_bypass(address.host):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _address(url: str) -> httpx.URL:
    try:
        address = httpx.URL(url)
    except httpx.InvalidURL as error:
        raise ValueError(f"the server's URL is not valid: {error}") from None
    if address.scheme not in ("http", "https") or not address.host or (address.port or 0) > 65535:
        raise ValueError("the server's URL must look like http://HOST:PORT or https://HOST")
    return address

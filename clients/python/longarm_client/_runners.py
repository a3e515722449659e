"""The only code that exists in a sync and an async form: doing what an operation yields."""

import asyncio
import os
import ssl
import time
from functools import partial
from typing import Generic, Self, TypeVar, cast

import httpx

from longarm_client._attempts import Attempts, parsed, refusal
from longarm_client._errors import UnavailableError
from longarm_client._outages import Outages
from longarm_client._process import PerProcess
from longarm_client._steps import Call, Steps, T

Http = TypeVar("Http", httpx.Client, httpx.AsyncClient)

DEFAULT_TIMEOUT = 5.0
DEFAULT_RETRIES = 2


class Runner(Generic[Http]):
    _http_class: type[Http]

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
            raise ValueError("the key holds a character that no key has")
        self._timeout = timeout
        self._retries = retries
        self._address = address
        connect = partial(
            self._http_class,
            base_url=address,
            headers={"Authorization": f"Bearer {self._key}"} if self._key else None,
            # A proxy named in the environment cannot reach this machine's loopback.
            trust_env=address.host not in ("127.0.0.1", "localhost", "::1"),
            # Loading the trusted certificates is slow, and plain HTTP has no use for them.
            verify=address.scheme == "https" or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
        )
        self._pool: PerProcess[Http] = PerProcess(connect)
        self._outages = PerProcess(lambda: Outages(self._run_apart))

    def _blocking_copy(self) -> "SyncRunner":
        """One with connections of its own, for a background thread."""
        url = str(self._address)
        return SyncRunner(url, self._key, timeout=self._timeout, retries=self._retries)

    def _run_apart(self, steps: Steps[None]) -> None:
        with self._blocking_copy() as runner:
            runner._run(steps)


class SyncRunner(Runner[httpx.Client]):
    _http_class = httpx.Client

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._outages.get().close()
        self._pool.get().close()

    def _run(self, steps: Steps[T]) -> T:
        try:
            step = next(steps)
            while True:
                try:
                    result = parsed(self._send(step)) if isinstance(step, Call) else step()
                except Exception as error:
                    step = steps.throw(error)
                else:
                    step = steps.send(result)
        except StopIteration as finished:
            return cast(T, finished.value)

    def _send(self, call: Call, stream: bool = False) -> httpx.Response:
        http = self._pool.get()
        attempts = Attempts(http, call, self._timeout, self._retries)
        while True:
            try:
                response = http.send(attempts.request(), stream=stream)
                if response.is_success or (call.etag and response.status_code == 304):
                    return response
                response.read()
                raise refusal(response)
            except (httpx.RequestError, UnavailableError) as failure:
                time.sleep(attempts.pause_after(failure))


class AsyncRunner(Runner[httpx.AsyncClient]):
    _http_class = httpx.AsyncClient

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        await asyncio.to_thread(self._outages.get().close)
        await self._pool.get().aclose()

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
        http = self._pool.get()
        attempts = Attempts(http, call, self._timeout, self._retries)
        while True:
            try:
                response = await http.send(attempts.request(), stream=stream)
                if response.is_success:
                    return response
                await response.aread()
                raise refusal(response)
            except (httpx.RequestError, UnavailableError) as failure:
                await asyncio.sleep(attempts.pause_after(failure))


def _address(url: str) -> httpx.URL:
    try:
        address = httpx.URL(url)
    except httpx.InvalidURL as error:
        raise ValueError(f"the server's URL is not valid: {error}") from None
    if address.scheme not in ("http", "https") or not address.host or (address.port or 0) > 65535:
        raise ValueError("the server's URL must look like http://HOST:PORT or https://HOST")
    return address

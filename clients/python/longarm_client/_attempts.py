"""Timeouts and retries: what a response means, and whether and when to try again."""

import asyncio
import random
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from longarm_client._deadlines import sockets_until
from longarm_client._errors import LongarmError, UnavailableError, from_problem, unreadable
from longarm_client._steps import Call
from longarm_client._tracing import trace_headers

_FIRST_PAUSE_SECONDS = 0.1
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)

# The application may have seeded the global generator. All its processes would then retry at the
# same moments, and our draws would disturb its sequence.
_jitter = random.SystemRandom()


class Attempts:
    """The attempts at one call, which share one deadline."""

    def __init__(
        self,
        http: httpx.Client | httpx.AsyncClient,
        call: Call,
        timeout: float,
        retries: int,
        passes_trace: bool,
    ) -> None:
        self._http = http
        self._call = call
        self._deadline = time.monotonic() + (call.timeout or timeout)
        self._retries = retries
        self._failures = 0
        self._headers = trace_headers() if passes_trace else {}

    @contextmanager
    def blocking(self) -> Iterator[httpx.Request]:
        """Yields the next attempt's request. All I/O in the block must end by the deadline."""
        request = self._request()
        with sockets_until(self._deadline, request):
            yield request

    @asynccontextmanager
    async def awaited(self) -> AsyncIterator[httpx.Request]:
        """The same as `blocking`, for asyncio."""
        request = self._request()
        try:
            async with asyncio.timeout(self._deadline - time.monotonic()):
                yield request
        except TimeoutError:
            raise httpx.ReadTimeout("the deadline has passed", request=request) from None

    def _request(self) -> httpx.Request:
        call = self._call
        headers = self._headers | (
            {} if call.body is None else {"Content-Type": "application/json"}
        )
        return self._http.build_request(
            call.method,
            "/" + call.path.lstrip("/"),  # a whole URL could send the key elsewhere
            content=call.body,
            params=call.params,
            headers=headers | ({"If-None-Match": call.etag} if call.etag else {}),
            timeout=max(self._deadline - time.monotonic(), 0.001),
        )

    def pause_after(self, failure: httpx.RequestError | UnavailableError) -> float:
        """Returns the seconds to wait before the next attempt, or raises if there will be none."""
        error = failure if isinstance(failure, UnavailableError) else unreachable(failure)
        backoff = _FIRST_PAUSE_SECONDS * 2.0**self._failures * _jitter.uniform(0.5, 1)
        pause = backoff + (error.retry_after or 0)
        self._failures += 1
        safe = self._call.repeatable or isinstance(failure, _NEVER_SENT)
        if safe and self._failures <= self._retries and time.monotonic() + pause < self._deadline:
            return pause
        raise error


def unreachable(failure: httpx.RequestError) -> UnavailableError:
    url = failure.request.url
    server = f"{url.scheme}://{url.netloc.decode()}"  # without any password
    if isinstance(failure, httpx.TimeoutException):
        return UnavailableError(f"{server} did not answer in time", "timeout")
    cause = str(failure) or type(failure).__name__
    return UnavailableError(f"cannot reach {server}: {cause}", "unreachable")


@contextmanager
def breaks_as_outage() -> Iterator[None]:
    try:
        yield
    except httpx.RequestError as failure:
        raise unreachable(failure) from failure


def refusal(response: httpx.Response) -> LongarmError:
    """The error in a failed response. An error page from a proxy counts as an outage."""
    try:
        problem = response.json()
    except ValueError:
        problem = None
    status, wait = response.status_code, _retry_after(response.headers.get("Retry-After", ""))
    detail = f"{response.url.netloc.decode()} answered {status}, but not as Longarm does"
    return from_problem(problem, wait) or UnavailableError(
        detail, "unexpected_answer", status, wait
    )


def parsed(response: httpx.Response) -> Any:
    try:
        return None if response.status_code == httpx.codes.NO_CONTENT else response.json()
    except ValueError:
        raise unreadable("JSON") from None


def _retry_after(header: str) -> float | None:
    if header.isdecimal():
        return float(header)
    try:
        return max((parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds(), 0)
    except (TypeError, ValueError):
        return None

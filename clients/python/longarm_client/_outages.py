"""What a client does about acts that got no answer.

The server may have committed such an act, and would credit the subject's purchases to an arm that
nobody saw. So the client withdraws it, in the background. That call is also the probe that tells
when a server that had stopped answering is back.
"""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from longarm_client._errors import LongarmError, UnavailableError, unreadable
from longarm_client._steps import Call, Steps, post

_TIMEOUTS_IN_A_ROW = 3
_MOST_UNSEEN = 1_000
_FIRST_PAUSE_SECONDS = 0.1
_PAUSE_SECONDS = 1.0
_CLOSING_SECONDS = 1.0
_TRIES = 3
"""For one that is refused, since its act may still be on its way to the server."""


class Request(NamedTuple):
    experiment: str
    request_id: str


class Outages:
    def __init__(self, run: Callable[[Steps[None]], None]) -> None:
        self._run = run
        self._timeouts = 0
        self._unseen: dict[Request, int] = {}
        """With the tries that each has left."""
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._thread: threading.Thread | None = None

    def act(self, call: Call, request: Request, has_fallback: bool, resent: bool) -> Steps[Any]:
        """`resent` says that the caller knows the request's id, and so may send it again."""
        if has_fallback and self._timeouts >= _TIMEOUTS_IN_A_ROW:
            raise UnavailableError("the server has stopped answering", "timeout")
        if resent and self._unseen and isinstance(request.request_id, str):
            with self._lock:
                self._unseen.pop(request, None)
        try:
            answer = yield call
        except UnavailableError as error:
            if has_fallback or not resent:
                self._note(request, error)
            raise
        self._timeouts = 0
        return answer

    def withdraw(self, timeout: float | None = None) -> Steps[None]:
        """It makes no call where there is nothing to withdraw."""
        with self._lock:
            due = list(self._unseen)
        if not due:
            return
        call = replace(post("/withdraw", requests=[one._asdict() for one in due]), timeout=timeout)
        try:
            match (yield call):
                case {"results": list(results)} if len(results) == len(due):
                    pairs = zip(due, results, strict=True)
                    refused = {one for one, result in pairs if result != {"status": "accepted"}}
                case _:
                    raise unreadable("a batch of results")
        except UnavailableError:
            raise
        except LongarmError:
            refused = set()  # an older server, or a wrong key: asking again would not help
        with self._lock:
            self._timeouts = 0
            for one in due:
                if (tries := self._unseen.pop(one, 0) - 1) > 0 and one in refused:
                    self._unseen[one] = tries

    def close(self) -> None:
        """Make one last, short attempt."""
        self._closing.set()
        if thread := self._thread:
            thread.join(_CLOSING_SECONDS)

    def _note(self, request: Request, error: UnavailableError) -> None:
        with self._lock:
            self._timeouts = self._timeouts + 1 if error.code == "timeout" else 0
            if len(self._unseen) < _MOST_UNSEEN and isinstance(request.request_id, str):
                self._unseen[request] = _TRIES
            if self._thread is None:
                self._thread = threading.Thread(target=self._work, name="longarm", daemon=True)
                self._thread.start()

    def _work(self) -> None:
        pause = _FIRST_PAUSE_SECONDS
        while True:
            is_last = self._closing.wait(pause)
            with suppress(UnavailableError):
                self._run(self.withdraw(_CLOSING_SECONDS if is_last else None))
            with self._lock:
                if is_last or not self._unseen:
                    self._thread, self._timeouts = None, 0
                    return
            pause = _PAUSE_SECONDS

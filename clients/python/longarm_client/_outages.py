"""What a client does about `act` requests that got no answer.

The server may have recorded such a decision, and would credit the subject's purchases to an arm
that nobody saw. So the client withdraws the request in the background. A successful withdrawal also
shows that a server which had stopped answering is back.
"""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from longarm_client._batches import Send, send_bodies
from longarm_client._bodies import Body
from longarm_client._errors import LongarmError, UnavailableError, unreadable
from longarm_client._steps import Steps, new_ids, post

_TIMEOUTS_IN_A_ROW = 3
_MOST_UNSEEN = 1_000
_FIRST_PAUSE_SECONDS = 0.1
_PAUSE_SECONDS = 1.0
_CLOSING_SECONDS = 1.0
_TRIES = 3
"""A refused withdrawal is retried, since its `act` request may still be on its way to the server.
"""


class UnansweredAct(NamedTuple):
    experiment: str
    request_id: str


class Outages:
    def __init__(self, run: Callable[[Steps[None]], None]) -> None:
        self._run = run
        self._timeouts = 0
        self._unseen: dict[UnansweredAct, int] = {}
        """The requests to withdraw, with the number of tries that each has left."""
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._thread: threading.Thread | None = None

    @property
    def has_unseen(self) -> bool:
        return bool(self._unseen)

    def act(
        self, send: Send, items: Sequence[Body | LongarmError], fallbacks: Sequence[object]
    ) -> Steps[list[Any]]:
        """Returns each body's answer or error. A body that has no `request_id` is given one."""
        if self._timeouts >= _TIMEOUTS_IN_A_ROW:
            silent = UnavailableError("the server has stopped answering", "timeout")
            items = [
                silent if fallback and type(item) is dict else item
                for item, fallback in zip(items, fallbacks, strict=True)
            ]
        sent = [(at, item) for at, item in enumerate(items) if type(item) is dict]
        # A caller who gave an id and no fallback may repeat the request and show that decision, so
        # such a request is not withdrawn.
        resendable = set()
        for (at, body), id_ in zip(sent, new_ids(len(sent)), strict=True):
            if body.setdefault("request_id", id_) is not id_:
                self._forget(body)
                if not fallbacks[at]:
                    resendable.add(at)
        answers = yield from send_bodies(send, "/act", items)
        for at, body in sent:
            if not isinstance(answer := answers[at], LongarmError):
                self._timeouts = 0
            elif isinstance(answer, UnavailableError) and at not in resendable:
                self._note(UnansweredAct(body["experiment"], body["request_id"]), answer)
        return answers

    def withdraw(self, timeout: float | None = None) -> Steps[None]:
        """Withdraws the unanswered requests, if there are any."""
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
            refused = set()  # a wrong key: asking again would not help
        with self._lock:
            self._timeouts = 0
            for one in due:
                if (tries := self._unseen.pop(one, 0) - 1) > 0 and one in refused:
                    self._unseen[one] = tries

    def close(self) -> None:
        """Makes one last, short attempt to withdraw."""
        self._closing.set()
        if thread := self._thread:
            thread.join(_CLOSING_SECONDS)

    def _forget(self, body: Body) -> None:
        if self._unseen and isinstance(body["request_id"], str):
            with self._lock:
                self._unseen.pop(UnansweredAct(body["experiment"], body["request_id"]), None)

    def _note(self, request: UnansweredAct, error: UnavailableError) -> None:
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

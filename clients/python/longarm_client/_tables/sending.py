"""Sends several batches at a time, so that the server never waits for the client."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeAlias

from longarm_client import _managing as managing
from longarm_client._batches import send_batch
from longarm_client._bodies import Body
from longarm_client._errors import AccessError, UnavailableError
from longarm_client._runners import SyncRunner
from longarm_client.types import Experiment

Connect: TypeAlias = Callable[[float], SyncRunner]
"""Creates a runner whose timeout is at least the given number of seconds."""
OnProgress: TypeAlias = Callable[[int, int], object]
RowRequests: TypeAlias = tuple[Sequence[int], list[Body]]
"""The numbers of some rows, and the request body for each."""

TIMEOUT_SECONDS = 60
"""The timeout is long, because a batch may queue behind others and no visitor is waiting."""

_IN_FLIGHT = 3
_BUSY = "overloaded", "database_unavailable", "rate_limited"
_MOST_ROUNDS_WHILE_BUSY = 30


def readable_settings(runner: SyncRunner, name: str) -> Experiment | None:
    """The experiment's settings, or None if the key is not allowed to read them."""
    try:
        return runner._run(managing.read(Experiment, managing.path(name)))
    except AccessError as error:
        if error.code != "forbidden":
            raise
        return None


def answered(
    runner: SyncRunner, path: str, batches: Iterable[RowRequests]
) -> Generator[tuple[Sequence[int], list[Any]], None, None]:
    """Each batch's rows, with an answer or an error for each, in order."""
    waiting: deque[tuple[Sequence[int], Future[list[Any]]]] = deque()
    with ThreadPoolExecutor(_IN_FLIGHT, "longarm") as threads:
        for rows, bodies in batches:
            waiting.append((rows, threads.submit(_send, runner, path, bodies)))
            if len(waiting) == _IN_FLIGHT:
                rows, answers = waiting.popleft()
                yield rows, answers.result()
        for rows, answers in waiting:
            yield rows, answers.result()


def _send(runner: SyncRunner, path: str, bodies: list[Body]) -> list[Any]:
    """Sends a batch, and then resends the items that a busy server or database turned away."""
    answers = runner._run(send_batch(path, bodies))
    for _ in range(_MOST_ROUNDS_WHILE_BUSY):
        again = [
            at
            for at, one in enumerate(answers)
            if type(one) is UnavailableError and one.code in _BUSY
        ]
        if not again:
            break
        time.sleep(answers[again[0]].retry_after or 0.2)
        later = runner._run(send_batch(path, [bodies[at] for at in again]))
        for at, answer in zip(again, later, strict=True):
            answers[at] = answer
    return answers

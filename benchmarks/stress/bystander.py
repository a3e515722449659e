"""The bystander sends one `/act` every 0.1 seconds, from its own process so nothing
here delays it.
"""

import multiprocessing
import time
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.queues import Queue
from multiprocessing.synchronize import Event

import httpx

_MOST_CALLS = 100_000

TimedCall = tuple[float, float, bool]
"""When a call began, how long it took, and whether it succeeded."""


def _act(url: str, key: str, stop: Event, calls: "Queue[list[TimedCall]]") -> None:
    made: list[TimedCall] = []
    with httpx.Client(base_url=url, headers={"Authorization": f"Bearer {key}"}, timeout=60) as http:
        while len(made) < _MOST_CALLS and not stop.wait(0.1):
            started = time.monotonic()
            try:
                succeeded = http.post("/act", json={"experiment": "bystander"}).is_success
            except httpx.TransportError:
                succeeded = False
            made.append((started, time.monotonic() - started, succeeded))
    calls.put(made)


@contextmanager
def bystander(url: str, key: str) -> Iterator[list[TimedCall]]:
    """Run the bystander during the block. The list that this yields is filled when the
    block ends.
    """
    context = multiprocessing.get_context("fork")
    stop, calls, made = context.Event(), context.Queue(), list[TimedCall]()
    process = context.Process(target=_act, args=(url, key, stop, calls))
    process.start()
    try:
        yield made
    finally:
        stop.set()
        made += calls.get()
        process.join()

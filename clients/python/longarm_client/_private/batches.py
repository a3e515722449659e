"""Runs many private operations side by side, and sends their calls together."""

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, Generic

from longarm_client._batches import send_batch
from longarm_client._errors import LongarmError
from longarm_client._steps import Call, Steps, T


class _Item(Generic[T]):
    """An operation that makes at most one call."""

    call: Call | None = None
    result: T | LongarmError

    def __init__(self, steps: Steps[T]) -> None:
        self._steps = steps

    def resume(self, answer: Any = None) -> Steps[None]:
        """Go on until the operation makes its call or ends."""
        try:
            failed = isinstance(answer, LongarmError)
            step = self._steps.throw(answer) if failed else self._steps.send(answer)
            while not isinstance(step, Call):
                try:
                    done = yield step
                except LongarmError as error:
                    step = self._steps.throw(error)
                else:
                    step = self._steps.send(done)
            self.call = step
        except StopIteration as finished:
            self.result = finished.value
        except LongarmError as error:
            self.result = error


def batched(operations: Iterable[Steps[T]]) -> Steps[list[T | LongarmError]]:
    """Each operation's result, or the error that it would have raised alone."""
    items = [_Item(steps) for steps in operations]
    for item in items:
        yield from item.resume()
    calling = defaultdict[str, list[tuple[_Item[T], Any]]](list)
    for item in items:
        if item.call:
            calling[item.call.path].append((item, json.loads(item.call.body or b"")))
    for path, waiting in calling.items():
        answers = yield from send_batch(path, [body for _, body in waiting])
        for (item, _), answer in zip(waiting, answers, strict=True):
            yield from item.resume(answer)
    return [item.result for item in items]

"""Sends request bodies, singly or in batches, and returns an answer or an error for each."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from longarm_client._bodies import Body
from longarm_client._errors import InvalidRequestError, LongarmError, from_problem, unreadable
from longarm_client._steps import Call, Steps
from longarm_client._values import encode

Send: TypeAlias = Callable[[str, Sequence[Body]], Steps[list[Any]]]

MOST_ITEMS = 1000
_MOST_BYTES = 2**20


def send_alone(path: str, bodies: Sequence[Body]) -> Steps[list[Any]]:
    answers = []
    for body in bodies:
        try:
            answers.append((yield Call("POST", path, encode(body))))
        except LongarmError as error:
            answers.append(error)
    return answers


def send_batch(path: str, bodies: Sequence[Body]) -> Steps[list[Any]]:
    answers = []
    for start in range(0, len(bodies), MOST_ITEMS):
        answers += yield from _send_part(f"{path}/batch", bodies[start : start + MOST_ITEMS])
    return answers


def send_bodies(send: Send, path: str, items: Sequence[Any]) -> Steps[list[Any]]:
    """Replaces each body among the items with its answer. Other items are returned unchanged."""
    answers = yield from send(path, [one for one in items if type(one) is dict])
    if len(answers) == len(items):
        return answers
    rest = iter(answers)
    return [next(rest) if type(one) is dict else one for one in items]


def _send_part(path: str, bodies: Sequence[Body]) -> Steps[list[Any]]:
    """Encoding all the bodies at once is several times faster than encoding each by itself."""
    if not bodies:
        return []
    try:
        text = encode({"requests": bodies})
    except InvalidRequestError as error:
        checked = list(map(_or_error, bodies))
        if checked == list(bodies):
            return [error] * len(bodies)  # each is too deep only once it is inside the batch
        return (yield from send_bodies(_send_part, path, checked))
    if len(text) > _MOST_BYTES and len(bodies) > 1:
        half = (len(bodies) + 1) // 2
        first = yield from _send_part(path, bodies[:half])
        return first + (yield from _send_part(path, bodies[half:]))
    try:
        match (yield Call("POST", path, text)):
            case {"results": list(results)} if len(results) == len(bodies):
                return [
                    _error(one["error"]) if type(one) is dict and "error" in one else one
                    for one in results
                ]
        raise unreadable("a batch of results")
    except LongarmError as error:
        return [error] * len(bodies)


def _or_error(body: Body) -> Body | LongarmError:
    try:
        encode(body)
    except InvalidRequestError as error:
        return error
    return body


def _error(problem: object) -> LongarmError:
    return from_problem(problem) or unreadable("a problem document")

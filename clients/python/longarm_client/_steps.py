"""Operations are written once for both kinds of client, as generators that do no I/O.

A generator yields a request to send or a blocking function to call. The sync or the async runner
does that, and resumes the generator with the result or throws the error into it.
"""

import secrets
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, ParamSpec, TypeAlias, TypeVar

from longarm_client._values import encode

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class Call:
    """One request. Its bytes are fixed here, so every attempt sends the same ones."""

    method: str
    path: str
    body: bytes | None = None
    params: Mapping[str, Any] | None = None
    repeatable: bool = True
    """Whether the server may safely apply the request twice."""
    timeout: float | None = None
    etag: str | None = None
    """It is sent as `If-None-Match`, so the answer may be a 304."""


Steps: TypeAlias = Generator[Call | Callable[[], Any], Any, T]
Work: TypeAlias = Generator[None, None, T]
"""Long, blocking work that yields now and then so that it can be cancelled."""


def post(path: str, **fields: Any) -> Call:
    """A call whose body holds the fields that are not None."""
    return Call("POST", path, encode({k: v for k, v in fields.items() if v is not None}))


def locally(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> Steps[T]:
    """Runs a function that may block. The async runner calls it in a thread."""
    result: T = yield partial(work, *args, **kwargs)
    return result


def in_turns(work: Work[T]) -> Steps[T]:
    """Runs long work one stretch at a time, so that a cancelled task stops at the next yield."""

    def advance() -> list[T]:
        try:
            next(work)
        except StopIteration as finished:
            return [finished.value]
        return []

    while not (result := (yield from locally(advance))):
        pass
    return result[0]


def new_id() -> str:
    """22 random characters. The server asks that much of an id that comes with a public key."""
    return secrets.token_urlsafe(16)


def new_ids(count: int) -> list[str]:
    """Returns `count` ids like those of `new_id`, with a single system call."""
    text = secrets.token_urlsafe(18 * count)
    return [text[start : start + 22] for start in range(0, len(text), 24)]

"""Operations are written once, as generators that do no I/O.

A generator yields what it needs done. The sync or the async runner does it, and resumes the
generator with the result or throws the error into it.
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
    """Whether it does no harm if the server applies it twice."""
    timeout: float | None = None
    etag: str | None = None
    """With it, the answer may be a 304."""


Steps: TypeAlias = Generator[Call | Callable[[], Any], Any, T]
Work: TypeAlias = Generator[None, None, T]
"""Blocking work that pauses now and then."""


def post(path: str, **fields: Any) -> Call:
    """A call whose body holds the fields that are not None."""
    return Call("POST", path, encode({k: v for k, v in fields.items() if v is not None}))


def locally(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> Steps[T]:
    """Do work that may wait for the disk, which the async runner keeps off its event loop."""
    result: T = yield partial(work, *args, **kwargs)
    return result


def in_turns(work: Work[T]) -> Steps[T]:
    """`locally` for long work. A task that is cancelled stops it at its next pause."""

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
    """22 random characters, which is enough for a public key."""
    return secrets.token_urlsafe(16)


def new_ids(count: int) -> list[str]:
    """As many of `new_id`, from one call to the system."""
    text = secrets.token_urlsafe(18 * count)
    return [text[start : start + 22] for start in range(0, len(text), 24)]

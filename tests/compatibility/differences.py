"""Compares today's JSON with a release's. Today's may have more fields."""

import math
import reprlib
from collections.abc import Collection, Iterable, Iterator

import pytest

ROUNDING = 1e-9
"""Another processor, or another order of summing, may change the last bits."""

_MOST_SHOWN = 20


def differences(
    then: object, now: object, path: str = "", ignored: Collection[str] = (), tolerance: float = 0.0
) -> Iterator[str]:
    """Yields a line for each difference. `ignored` names fields to skip at any depth."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key, value in then.items():
            if key not in now:
                yield f"{path}.{key} is gone"
            elif key not in ignored:
                yield from differences(value, now[key], f"{path}.{key}", ignored, tolerance)
    elif isinstance(then, list) and isinstance(now, list):
        if len(then) != len(now):
            yield f"{path} had {len(then)} items, and has {len(now)}"
            return
        for at, pair in enumerate(zip(then, now, strict=True)):
            yield from differences(*pair, f"{path}[{at}]", ignored, tolerance)
    elif not _same(then, now, tolerance):
        yield f"{path} was {reprlib.repr(then)}, and is {reprlib.repr(now)}"


def _same(then: object, now: object, tolerance: float) -> bool:
    if isinstance(then, float) and isinstance(now, float):
        return math.isclose(then, now, rel_tol=tolerance, abs_tol=tolerance / 1000)
    return then == now and isinstance(then, bool) == isinstance(now, bool)


def assert_none(lines: Iterable[str]) -> None:
    if lines := list(lines):
        pytest.fail("\n".join([f"{len(lines)} differences:", *lines[:_MOST_SHOWN]]), pytrace=False)

"""Nested settings as a command line writes them: `holdout.share=0.1`."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from longarm.cli.errors import CommandError
from longarm.reports.wording import json_text


def nest(assignments: Iterable[str]) -> dict[str, Any]:
    """Turn assignments into nested settings. A value is JSON if it parses as JSON, and
    else text.
    """
    settings: dict[str, Any] = {}
    for assignment in assignments:
        path, equals, text = assignment.partition("=")
        *parents, last = keys = path.split(".")
        if not (equals and all(keys)):
            raise CommandError(f"{assignment!r} is not a setting, such as feedback.default=0")
        place = settings
        for key in parents:
            place = place.setdefault(key, {})
            if not isinstance(place, dict):
                raise CommandError(f"{key!r} is set twice")
        if last in place:
            raise CommandError(f"{path!r} is set twice")
        place[last] = parse_value(path, text)
    return settings


def flatten(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """The inverse of `nest`: yields paths and values, and skips the null ones."""
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from flatten(value, f"{prefix}{key}.")
        elif value is not None:
            yield prefix + key, value if isinstance(value, str) else json_text(value)


def parse_value(path: str, text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        if text.startswith(("{", "[")):
            raise CommandError(f"{path}: the value is not valid JSON ({error})") from None
        return text

"""Parsers for values as people type them. A parser's `ValueError` says what to type instead."""

import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from longarm.common.errors import InvalidRequestError
from longarm.dashboard.wording import UNITS
from longarm.http.bodies import parse_json
from longarm.http.problems import MalformedJsonError
from longarm.reports.wording import json_text

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d{1,3})?", re.ASCII | re.IGNORECASE)
_THOUSANDS_OR_DECIMAL = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_RANGE = re.compile(r"(?P<low>[-\d.,]+) to (?P<high>[-\d.,]+) by (?P<step>[\d.,]+)")
_SECONDS = {"": 1, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3_600, "d": 86_400} | {
    unit + plural: size for unit, size in (*UNITS, ("week", 604_800)) for plural in ("", "s")
}


def number(text: str) -> float:
    return float(_decimal(text, "a number, such as 0.5 or 1500"))


def whole_number(text: str) -> int:
    if not re.fullmatch(r"[-+]?[0-9]{1,20}", text):
        raise ValueError("write a whole number, such as 42")
    return int(text)


def share(text: str) -> float:
    amount = _decimal(text.removesuffix("%"), "a share, such as 10% or 0.1")
    if text.endswith("%"):
        amount /= 100
    if not 0 <= amount <= 1:
        raise ValueError("write a share from 0% to 100%, such as 10% or 0.1")
    return float(amount)


def seconds(text: str) -> float:
    wanted = "a length of time, such as 90 seconds, 1 hour or 30 days"
    amount = text.lower().rstrip("abcdefghijklmnopqrstuvwxyz")
    if (unit := text.lower().removeprefix(amount)) not in _SECONDS:
        raise ValueError(f"write {wanted}")
    return float(_decimal(amount, wanted) * _SECONDS[unit])


def bounds(text: str) -> list[float]:
    ends = text.split(" to ")
    if len(ends) != 2:
        raise ValueError("write the lowest and the highest, such as 0 to 500")
    low, high = map(number, ends)
    if low > high:
        raise ValueError("write the lowest first")
    return [low, high]


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def time(text: str) -> str:
    """A time without a zone is taken as UTC."""
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise ValueError("write a time such as 2026-01-31 09:00") from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).isoformat()


def json(text: str) -> Any:
    try:
        return parse_json(text.encode())
    except MalformedJsonError:
        raise ValueError(
            'this is not JSON; write `{"size": 3}`, say, or put text in quotes'
        ) from None
    except InvalidRequestError as refusal:
        raise ValueError(str(refusal)) from None


def json_object(text: str) -> dict[str, Any]:
    if not isinstance(value := json(text), dict):
        raise ValueError("write a JSON object, in braces")
    return value


def lines(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]


def arms(text: str) -> list[Any]:
    return list(map(_arm, lines(text)))


def keys_and_values(text: str) -> dict[str, Any]:
    """One key a line: its name, a colon, and then its values, with commas or as a JSON list."""
    return {
        key: json(values) if values.startswith("[") else list(map(level, names(values)))
        for key, values in _named_lines(text, "write each key once, such as `age: young, old`")
    }


def keys_and_values_text(keys: Mapping[str, list[Any]]) -> str:
    return "\n".join(f"{key}: {json_text(values)}" for key, values in keys.items())


def _named_lines(text: str, advice: str) -> Iterator[tuple[str, str]]:
    seen = set()
    for line in lines(text):
        name, _, rest = map(str.strip, line.partition(":"))
        if not (name and rest) or name in seen:
            raise ValueError(advice)
        seen.add(name)
        yield name, rest


def factors(text: str) -> dict[str, Any]:
    """One factor a line: its name, a colon, and then its levels or its range."""
    found: dict[str, Any] = {}
    advice = "write each factor once, such as `headline: plain, urgent`"
    for name, levels in _named_lines(text, advice):
        if levels.startswith(("[", "{")):
            found[name] = json(levels)
        elif ends := _RANGE.fullmatch(levels):
            found[name] = {key: number(end) for key, end in ends.groupdict().items()}
        elif re.fullmatch(r"[-\d.]+ to [-\d.]+", levels):
            raise ValueError(f"give the range a step, such as `{name}: {levels} by 1`")
        else:
            found[name] = list(map(level, names(levels)))
    return found


def level(text: str) -> Any:
    """Only what JSON would write as a number is taken as one, so that `007` stays text."""
    return json(text) if re.fullmatch(r'-?(0|[1-9]\d*)(\.\d+)?|true|false|".*"', text) else text


def _arm(line: str) -> Any:
    if line.startswith(("{", '"')):
        return json(line)
    if line.startswith("[") or "," in line:
        raise ValueError("put each arm on a line of its own; a name with a comma needs quotes")
    return line


def _decimal(text: str, wanted: str) -> Decimal:
    text = text.strip().replace("−", "-")
    if _THOUSANDS_OR_DECIMAL.fullmatch(text):
        raise ValueError(f"write {text.replace(',', '')} or {text.replace(',', '.')}, to be clear")
    if not _NUMBER.fullmatch(text):
        raise ValueError(f"write {wanted}")
    return Decimal(text.replace(",", "."))

"""Numbers as people write them: 1234.5, 1,234.5, 1.234,5, 1 234,5, −2, (2), $5."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal

DecimalMark = Literal[".", ","]


def _pattern(mark: str, groupers: str) -> re.Pattern[str]:
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}(?P<by>[{groupers}])[0-9]{{3}}(?:(?P=by)[0-9]{{3}})*"
    return re.compile(
        rf"[+-]?(?:(?:{whole})(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][+-]?[0-9]+)?"
    )


_PATTERNS = {".": _pattern(".", ", '’"), ",": _pattern(",", ". '’")}
_TRUTHS = {"true": 1.0, "false": 0.0}
_SIGN = r"[A-Z]{0,2}\$|[£¥\u20a0-\u20c0￥]"
_CURRENCY = re.compile(rf"\s*((?<![0-9.,])(?:{_SIGN})|(?:{_SIGN})(?![0-9.,]))\s*")


def currency(text: str) -> str:
    """The currency sign in the text, such as € or US$, or "" if there is none."""
    found = _CURRENCY.search(text)
    return found[1] if found else ""


@lru_cache(maxsize=4096)
def readings(text: str) -> dict[str, float]:
    """The text's value under each decimal mark with which it is a valid number."""
    text = _CURRENCY.sub("", text, count=1)
    if not text.isascii():
        if any(unicodedata.category(character) == "No" for character in text):
            return {}  # normalising would turn 10² into 102
        text = unicodedata.normalize("NFKC", text).replace("−", "-")
    if (truth := _TRUTHS.get(text.lower())) is not None:
        return dict.fromkeys(_PATTERNS, truth)
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]
    elif text.endswith("-"):
        text = "-" + text[:-1]
    found = {}
    for mark, pattern in _PATTERNS.items():
        if match := pattern.fullmatch(text):
            ungrouped = text.replace(match["by"], "") if match["by"] else text
            found[mark] = float(ungrouped.replace(mark, "."))
    return found

"""Escapes text in a CSV file, so that a spreadsheet shows it and does not run it as a formula."""

import re

# Text that starts with apostrophes gets one more, so that removing one restores any text.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")


def guarded(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def unguarded(text: str) -> str:
    return text.removeprefix("'") if _FORMULA.match(text) else text

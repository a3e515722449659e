"""Text in a CSV file, which a spreadsheet must show and not run."""

import re

# Apostrophes that were there get one more, so that taking one off gives the text back.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")


def guarded(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def unguarded(text: str) -> str:
    return text.removeprefix("'") if _FORMULA.match(text) else text

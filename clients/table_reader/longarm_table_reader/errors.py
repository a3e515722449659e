from collections.abc import Iterable


class TableError(ValueError):
    """The file cannot be read as asked. The message is one line, which says where and why."""


def quoted(value: object) -> str:
    """Quotes a value from the file for a message, shortened and without control characters."""
    text = repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


def listed(values: Iterable[object], most: int = 20) -> str:
    shown = [quoted(value) for value in values]
    return ", ".join(shown[:most]) + (", ..." if len(shown) > most else "")

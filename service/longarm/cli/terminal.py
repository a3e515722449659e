"""What commands print and ask. Users' text is never read as markup or as terminal escapes."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Annotated, Any

import typer
from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from longarm.cli.errors import CommandError
from longarm.reports.wording import figures
from longarm_table_reader.display import printable

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask first.")]
Forget = Annotated[
    bool,
    typer.Option("--forget", help="Go on even if outcomes that retention deleted are forgotten."),
]

_UNLIMITED_WIDTH = 10_000
_LONGEST_VALUE = 200


def say(line: str) -> None:
    typer.echo(printable(line))


def print_json(value: Any) -> None:
    typer.echo(json.dumps(value, indent=2))


def announce(line: str, value: Any, as_json: bool) -> None:
    if as_json:
        print_json(value)
    else:
        say(line)


def print_table(
    rows: Iterable[Sequence[str]], words: Sequence[str], figures: Sequence[str] = ()
) -> None:
    """The columns headed by `words` come first, and are aligned left."""
    table = Table(
        *(Column(heading, overflow="fold") for heading in words),
        *(Column(heading, overflow="fold", justify="right") for heading in figures),
        box=box.SIMPLE_HEAD,
    )
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else _UNLIMITED_WIDTH).print(table)


def confirm(question: str, yes: bool) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        raise CommandError(f"{question} There is no terminal to ask on, so give --yes.")
    typer.confirm(printable(question), abort=True, err=True)


def interval_text(interval: Mapping[str, float] | None) -> str:
    if interval is None:
        return "-"
    return "{} ({} to {})".format(*figures(*(interval[end] for end in ("estimate", "low", "high"))))


def time_text(time: str) -> str:
    return f"{datetime.fromisoformat(time):%Y-%m-%dT%H:%M:%SZ}"


def edit_text(setting: str, before: Any, after: Any) -> str:
    """Describe a changed setting. For an object, only the fields that differ are shown."""
    if isinstance(before, dict) and isinstance(after, dict):
        keys = [key for key in before | after if before.get(key) != after.get(key)]
        parts = [edit_text(f"{setting}.{key}", before.get(key), after.get(key)) for key in keys]
        if parts:
            return "; ".join(parts)
    texts = (json.dumps(value, ensure_ascii=False) for value in (before, after))
    old, new = (
        text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}..." for text in texts
    )
    return f"{setting}: {old} -> {new}"

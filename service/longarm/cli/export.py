"""`longarm export`."""

import sys
from pathlib import Path
from typing import Annotated, BinaryIO

import typer

from longarm.cli.connection import DEFAULT_URL, Name, Url, connect
from longarm.cli.errors import CommandError
from longarm.cli.files import whole_file
from longarm.cli.waiting import download_log
from longarm_client import Client, UnavailableError
from longarm_client.types import ExportFormat

_BY_ENDING: dict[str, ExportFormat] = {".csv": "csv", ".dsjson": "dsjson"}


def export(
    name: Name,
    output: Annotated[Path | None, typer.Option(help="A file; else standard output.")] = None,
    format_: Annotated[
        ExportFormat | None,
        typer.Option("--format", help="Left out, the file's ending decides; else jsonl."),
    ] = None,
    url: Url = DEFAULT_URL,
) -> None:
    """Write out an experiment's log."""
    ending = output.suffix.lower() if output else ""
    chosen = format_ or _BY_ENDING.get(ending, "jsonl")
    with connect(url) as client:
        if output is None:
            _copy(client, name, chosen, sys.stdout.buffer)
            return
        with whole_file(output) as draft, draft.open("wb") as file:
            _copy(client, name, chosen, file)


def _copy(client: Client, name: str, format_: ExportFormat, file: BinaryIO) -> None:
    try:
        with download_log(client, name, format_, show_progress=not file.isatty()) as pieces:
            file.writelines(pieces)
    except UnavailableError as error:
        raise CommandError(f"the export broke off before its end: {error}") from None
    file.flush()

"""`longarm export`: writes an experiment's log to a file."""

import gzip
import sys
from collections.abc import Iterator
from contextlib import ExitStack, nullcontext
from pathlib import Path
from typing import Annotated, BinaryIO, Literal, cast

import typer

from longarm.cli.connection import DEFAULT_URL, Name, Url, connect
from longarm.cli.errors import CommandError
from longarm.cli.files import whole_file
from longarm_client import Client, UnavailableError
from longarm_table_reader import TableError
from longarm_table_reader.display import progress_bar
from longarm_table_reader.parquet import require_pyarrow

Format = Literal["jsonl", "csv", "dsjson", "parquet"]

_BY_ENDING: dict[str, Format] = {".csv": "csv", ".dsjson": "dsjson", ".parquet": "parquet"}


def export(
    name: Name,
    output: Annotated[
        Path | None,
        typer.Option(help="A file, compressed if it ends in .gz; else standard output."),
    ] = None,
    format_: Annotated[
        Format | None,
        typer.Option("--format", help="By default the file's ending decides, or else jsonl."),
    ] = None,
    since: Annotated[str | None, typer.Option(help="A time such as 2026-01-31T09:00:00Z.")] = None,
    until: Annotated[str | None, typer.Option(help="The first time that is left out.")] = None,
    url: Url = DEFAULT_URL,
) -> None:
    """Write out an experiment's log."""
    file_name = output.name.lower() if output else ""
    chosen = format_ or _BY_ENDING.get(Path(file_name.removesuffix(".gz")).suffix, "jsonl")
    if chosen == "parquet" and file_name.endswith(".gz"):
        raise CommandError("Parquet is compressed already; leave out the .gz")
    try:
        with connect(url) as client, ExitStack() as stack:
            file: BinaryIO = sys.stdout.buffer
            if output:
                file = stack.enter_context(stack.enter_context(whole_file(output)).open("wb"))
            if file_name.endswith(".gz"):
                file = cast(BinaryIO, stack.enter_context(gzip.GzipFile("", "wb", 6, file)))
            _copy(client, name, chosen, since, until, file)
    except TableError as error:
        raise CommandError(str(error)) from None


def _copy(
    client: Client, name: str, format_: Format, since: str | None, until: str | None, file: BinaryIO
) -> None:
    report = client.report(name)

    def counted(pieces: Iterator[bytes]) -> Iterator[bytes]:
        lines = 0
        for piece in pieces:
            lines += piece.count(b"\n")
            progress(lines, max(lines, report["decisions"]))
            yield piece

    bar = nullcontext(lambda done, total: None) if file.isatty() else progress_bar(name)
    sent = "jsonl" if format_ == "parquet" else format_
    try:
        with bar as progress, client.export(name, format=sent, since=since, until=until) as answer:
            if format_ == "parquet":
                require_pyarrow()
                from longarm.cli.parquet import write_parquet

                write_parquet(counted(answer.iter_bytes()), report["objective"], file)
            else:
                file.writelines(counted(answer.iter_bytes()))
    except UnavailableError as error:
        raise CommandError(f"the export broke off before its end: {error}") from None
    file.flush()

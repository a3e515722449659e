"""Opening a table, with the options that every command has for it."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from longarm.cli.errors import CommandError

if TYPE_CHECKING:
    from longarm_files import File

Decimal = Annotated[Literal[".", ","] | None, typer.Option(help="The decimal mark, if in doubt.")]
Encoding = Annotated[str | None, typer.Option(help="The file's, such as cp1250, if in doubt.")]
SkipEmpty = Annotated[bool, typer.Option("--skip-empty", help="Leave out rows with no outcome.")]
Trials = Annotated[
    str | None,
    typer.Option(metavar="COLUMN", help="How many decisions a row's outcome is the total of."),
]


@contextmanager
def reading(
    path: Path,
    decimal: Literal[".", ","] | None,
    encoding: str | None,
    skip_empty: bool,
    labels: Collection[str] = (),
) -> Iterator["File"]:
    """Under a progress bar. A bad row ends the command. Its notes are told either way."""
    from longarm_files import File, TableError
    from longarm_files.display import printable, progress_bar

    notes: Collection[str] = ()
    try:
        with progress_bar(path.name) as progress:
            file = File(path, decimal, encoding, skip_empty, progress, labels)
            notes = file.source.notes
            yield file
    except (TableError, CommandError) as error:
        raise CommandError(". ".join([str(error), *notes])) from None
    for note in notes:
        typer.echo(printable(note), err=True)

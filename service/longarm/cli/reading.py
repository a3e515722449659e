"""Opens a table's file, with the options that every command shares for that."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from longarm.cli.errors import CommandError

if TYPE_CHECKING:
    from longarm_table_reader import File, OnProgress

TableFile = Annotated[
    Path,
    typer.Argument(
        metavar="FILE", help="CSV, JSON Lines, Parquet or a workbook.", exists=True, dir_okay=False
    ),
]
Decimal = Annotated[
    Literal[".", ","] | None, typer.Option(help="The decimal mark, if it cannot be detected.")
]
Encoding = Annotated[
    str | None, typer.Option(help="The file's encoding, such as cp1250, if it cannot be detected.")
]
SkipEmpty = Annotated[bool, typer.Option("--skip-empty", help="Leave out rows with no outcome.")]
Trials = Annotated[
    str | None,
    typer.Option(metavar="COLUMN", help="The number of decisions that each row's outcome sums."),
]


@contextmanager
def reading(
    path: Path,
    decimal: Literal[".", ","] | None,
    encoding: str | None,
    skip_empty: bool,
    labels: Collection[str] = (),
) -> Iterator["File"]:
    """Open a file under a progress bar. A bad row ends the command. Notes are printed
    either way.
    """
    with reading_in_stages(path, decimal, encoding, skip_empty, labels) as (file, _):
        yield file


@contextmanager
def reading_in_stages(
    path: Path,
    decimal: Literal[".", ","] | None,
    encoding: str | None,
    skip_empty: bool = False,
    labels: Collection[str] = (),
) -> Iterator[tuple["File", Callable[[str], "OnProgress"]]]:
    """Like `reading`, with a function that shows later stages of the work on the same bar."""
    from longarm_table_reader import File, TableError
    from longarm_table_reader.display import printable, staged_progress_bar

    notes: Collection[str] = ()
    try:
        with staged_progress_bar(path.name) as stage:
            file = File(path, decimal, encoding, skip_empty, stage(path.name), labels)
            notes = file.source.notes
            yield file, stage
    except (TableError, CommandError) as error:
        raise CommandError(". ".join([str(error), *notes])) from None
    for note in notes:
        typer.echo(printable(note), err=True)

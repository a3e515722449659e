"""`longarm assign`: gives each row of a table an arm."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import typer

from longarm.cli.connection import DEFAULT_URL, ExperimentOption, Url, connect
from longarm.cli.errors import CommandError
from longarm.cli.files import whole_file
from longarm.cli.log_formats.options import ContextColumns, column_option
from longarm.cli.reading import Decimal, Encoding, TableFile, reading_in_stages
from longarm.cli.tables.file_table import FileChunk, FileTable
from longarm.cli.tables.writers import Original, format_of
from longarm.cli.terminal import AsJson, announce
from longarm_client._tables.assignments import Assignments
from longarm_client._tables.table import AssignableTable
from longarm_table_reader import File
from longarm_table_reader.layout import position


def assign(
    path: TableFile,
    name: ExperimentOption,
    subject: Annotated[str, column_option("The id of the person in each row.")],
    output: Annotated[
        Path, typer.Option(metavar="FILE", help="A .csv, .tsv, .jsonl, .parquet or .xlsx file.")
    ],
    context: ContextColumns = None,
    campaign: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="A run with the same name repeats its decisions, at any time."
        ),
    ] = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Give each row of a table an arm, and write the table with its decisions."""
    if output.exists() and output.samefile(path):
        raise CommandError("--output: it may not be the file that is read")
    with (
        connect(url) as client,
        reading_in_stages(path, decimal, encoding) as (file, stage),
        whole_file(output) as draft,
    ):
        table = _AssignedFile(file, output, draft)
        client.assign(
            name,
            table,
            subject=subject,
            context=context or (),
            campaign=campaign,
            progress=stage("Assigning"),
        )
    rows = table.new + table.repeated
    sentence = f"Wrote {rows:,} row{'s' * (rows != 1)} to {output}: "
    sentence += f"{table.new:,} new, {table.repeated:,} repeated."
    announce(sentence, {"rows": rows, "new": table.new, "repeated": table.repeated}, as_json)


class _AssignedFile(FileTable, AssignableTable):
    """A file to assign. It is read a second time while the output is written."""

    is_written_out = True

    def __init__(self, file: File, output: Path, draft: Path) -> None:
        super().__init__(file)
        self._format, self._draft = format_of(output), draft
        self._version = self._version_now()
        self._names: list[str] = []
        self.new = self.repeated = 0

    def names(self, wanted: Sequence[str]) -> list[str]:
        source, self._names = self.file.source, self.file.columns(wanted)
        for name in self._names:
            position(source, name, self._names)  # refuses two columns of one name
        for number, name in enumerate(self.file.layout.names(wanted), 1):
            if not name:
                source.note(f"left out column {number}, which has no name")
        return super().names(wanted)

    def chunks(self, columns: Sequence[str], typed: Sequence[str] = ()) -> Iterator[FileChunk]:
        count, most = 0, self._format.most_rows
        for chunk in super().chunks(columns, typed):
            if most and (count := count + len(chunk.rows)) > most:
                raise CommandError(f"--output: a workbook takes at most {most:,} rows")
            yield chunk

    def extended(self, assignments: Assignments) -> None:
        try:
            self._format.save(Original(self.file, self._names), assignments, self._draft)
        finally:
            # A changed file is the real cause if rows and answers did not match.
            self._check_unchanged()
        self.new, self.repeated = assignments.new, assignments.repeated

    def _check_unchanged(self) -> None:
        if self._version_now() != self._version:
            raise self.error("it changed while it was being assigned; run the command again")

    def _version_now(self) -> tuple[int, ...]:
        status = self.file.path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns

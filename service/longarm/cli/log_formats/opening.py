"""Detects the format of a history file."""

from longarm.cli.log_formats import dsjson, export
from longarm.cli.log_formats.base import Columns, HistoryFile
from longarm.cli.log_formats.table import TableHistory
from longarm.experiments.settings import Objective
from longarm_table_reader import File
from longarm_table_reader.names import positions


def open_history(file: File, columns: Columns, objective: Objective | None = None) -> HistoryFile:
    """`objective` is needed for DSJSON, whose costs can be read as rewards or as losses."""
    names = file.columns(columns.names() or export.MARKS)
    if all(positions(mark, names) for mark in export.MARKS) and not columns.trials:
        return export.ExportHistory(file, columns, names)
    if "c" in names and any(mark in names for mark in dsjson.MARKS) and not columns.arm:
        return dsjson.DsjsonHistory(file, columns, names, objective)
    return TableHistory(file, columns, names)

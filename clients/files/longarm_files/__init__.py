"""Reads CSV, TSV and JSON Lines files as people save them, in constant memory."""

from longarm_files.errors import TableError
from longarm_files.numbers import DecimalMark
from longarm_files.rows import Row, read_columns, read_rows
from longarm_files.source import OnProgress

__all__ = ["DecimalMark", "OnProgress", "Row", "TableError", "read_columns", "read_rows"]

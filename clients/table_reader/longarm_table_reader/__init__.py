"""Reads CSV, TSV, JSON Lines, Parquet and workbooks as people save them."""

from longarm_table_reader.batch import ColumnBatch
from longarm_table_reader.errors import TableError
from longarm_table_reader.file import File
from longarm_table_reader.numbers import DecimalMark
from longarm_table_reader.row import FileRow
from longarm_table_reader.source import OnProgress

__all__ = ["ColumnBatch", "DecimalMark", "File", "FileRow", "OnProgress", "TableError"]

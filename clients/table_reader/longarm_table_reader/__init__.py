"""Reads CSV, TSV, JSON Lines, Parquet and workbooks as people save them."""

from longarm_table_reader.batch import Batch
from longarm_table_reader.errors import TableError
from longarm_table_reader.file import File
from longarm_table_reader.numbers import DecimalMark
from longarm_table_reader.row import Row
from longarm_table_reader.source import OnProgress

__all__ = ["Batch", "DecimalMark", "File", "OnProgress", "Row", "TableError"]

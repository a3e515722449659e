"""Reads CSV, TSV, JSON Lines, Parquet and workbooks as people save them."""

from longarm_files.batch import Batch
from longarm_files.errors import TableError
from longarm_files.file import File
from longarm_files.numbers import DecimalMark
from longarm_files.row import Row
from longarm_files.source import OnProgress

__all__ = ["Batch", "DecimalMark", "File", "OnProgress", "Row", "TableError"]

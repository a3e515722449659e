"""Opens a file, decompresses and decodes it, and yields its lines."""

import gzip
import io
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, cast

import chardet

from longarm_table_reader.errors import TableError

OnProgress = Callable[[int, int], None]
"""Called with the amount that is done and the total."""

LONGEST_LINE = 1 << 22

_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_SAMPLE_BYTES = 1 << 22
_PIECE_CHARACTERS = 1 << 14


class SourceFile:
    """A file that can be read more than once."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path, self._given = path, encoding
        self.notes: dict[str, None] = {}
        """Remarks for the user on how the file was read, as an ordered set."""
        self.footer: int | None = None
        """After reading, the number of the last row if it is the only row without a separator."""
        if path.exists() and not path.is_file():
            raise self.error("it is a folder or a pipe; give a file")
        try:
            with path.open("rb") as file:
                self.signature = file.read(4)
        except OSError as error:
            raise self.error(str(error.strerror).lower()) from None

    def error(self, cause: str, row: int | None = None, column: str | None = None) -> TableError:
        place = [str(self.path), row and f"row {row}", column and f"column {column!r}"]
        return TableError(f"{', '.join(part for part in place if part)}: {cause}")

    def note(self, remark: str) -> None:
        self.notes[f"{self.path}: {remark}."] = None

    def lines(self, progress: OnProgress | None = None) -> Generator[str, None, None]:
        size, encoding, count = self.path.stat().st_size, self._encoding, 0
        with self._open() as (file, content):
            try:
                with io.TextIOWrapper(content, encoding, newline="") as text:
                    while piece := text.read(_PIECE_CHARACTERS) + text.readline(LONGEST_LINE):
                        lines = io.StringIO(piece, newline="").readlines()
                        count += len(lines)
                        if len(lines[-1]) >= LONGEST_LINE:
                            raise self.error(f"it is over {LONGEST_LINE:,} characters long", count)
                        if "\ufeff" in piece:
                            lines = [line.removeprefix("\ufeff") for line in lines]
                        if progress:
                            progress(file.tell(), size)
                        yield from lines
            except LookupError:
                raise self.error(f"there is no text encoding named {encoding!r}") from None
            except UnicodeError:
                remedy = "save it as UTF-8, or name its encoding with --encoding"
                raise self.error(f"it is not all in {encoding}; {remedy}") from None
        if progress:
            progress(size, size)

    @cached_property
    def _encoding(self) -> str:
        if self._given:
            return self._given
        with self._open() as (_, content):
            start = content.read(_SAMPLE_BYTES)
        found = chardet.detect(start, max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS)
        if (name := found["encoding"]) == "Windows-1252":
            self.note("it was read as Windows-1252; if that is wrong, give --encoding")
        return name if name and name != "ascii" else "utf-8"

    @contextmanager
    def _open(self) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        """Yields the raw file and its decompressed content."""
        is_packed = self.signature.startswith(b"\x1f\x8b")
        with self.path.open("rb") as file:
            try:
                yield file, cast(IO[bytes], gzip.GzipFile(fileobj=file)) if is_packed else file
            except (gzip.BadGzipFile, EOFError, zlib.error):
                raise self.error("its gzip compression is damaged or cut short") from None

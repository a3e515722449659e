"""From a file's bytes to its lines."""

import codecs
import io
import re
from collections.abc import Callable, Generator
from pathlib import Path
from typing import BinaryIO

from longarm_files.errors import TableError

OnProgress = Callable[[int, int], None]
"""Is told how much is done, and of how much."""

_CHUNK_BYTES = 1 << 16
_LONGEST_LINE = 1 << 22
_LINES_A_REPORT = 4096

# UTF-32's mark begins with UTF-16's, so it comes first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_NOT_TEXT = {
    b"PK\x03\x04": "a workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"\x1f\x8b": "compressed with gzip",
    b"PAR1\x15": "a Parquet file",
}


class Source:
    """A text file that can be read more than once."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if path.exists() and not path.is_file():
            raise self.error("it is a folder or a pipe; give a file")
        with self._open() as file:
            self._encoding = self._detect_encoding(file)

    def error(self, cause: str, row: int | None = None, column: str | None = None) -> TableError:
        place = [str(self.path), row and f"row {row}", column and f"column {column!r}"]
        return TableError(f"{', '.join(part for part in place if part)}: {cause}")

    def lines(self, progress: OnProgress | None = None) -> Generator[str, None, None]:
        with self._open() as file, io.TextIOWrapper(file, self._encoding, newline="") as text:
            size = self.path.stat().st_size
            try:
                for count, line in enumerate(iter(lambda: text.readline(_LONGEST_LINE), ""), 1):
                    if len(line) == _LONGEST_LINE:
                        raise self.error(f"it is over {_LONGEST_LINE:,} characters long", count)
                    if progress and count % _LINES_A_REPORT == 0:
                        progress(file.tell(), size)
                    yield line
            except UnicodeError:
                raise self._unknown_encoding() from None
        if progress:
            progress(size, size)

    def _open(self) -> BinaryIO:
        try:
            return self.path.open("rb")
        except OSError as error:
            raise self.error(str(error.strerror).lower()) from None

    def _detect_encoding(self, file: BinaryIO) -> str:
        head = file.read(1024)
        for signature, kind in _NOT_TEXT.items():
            if head.startswith(signature):
                raise self.error(f"it is {kind}; save it as plain CSV")
        for mark, encoding in _MARKS.items():
            if head.startswith(mark):
                return encoding
        for encoding, high_bytes in (("utf-16-le", head[1::2]), ("utf-16-be", head[::2])):
            if high_bytes.count(0) > len(high_bytes) / 2:
                return encoding
        file.seek(0)
        if _is_utf8(file):
            return "utf-8"
        file.seek(0)
        if _is_western(file):
            return "cp1252"
        raise self._unknown_encoding()

    def _unknown_encoding(self) -> TableError:
        return self.error("its encoding is not UTF-8, UTF-16 or Windows-1252; save it as UTF-8")


def _is_utf8(file: BinaryIO) -> bool:
    try:
        for _ in codecs.iterdecode(iter(lambda: file.read(_CHUNK_BYTES), b""), "utf-8"):
            pass
    except UnicodeDecodeError:
        return False
    return True


def _is_western(file: BinaryIO) -> bool:
    """Almost any bytes decode as Windows-1252, so look for what Western text does not have:
    a run of accented letters, as other scripts give, or an accent in UTF-8."""
    foreign = re.compile(rb"[\x80-\xff]{4}|\xc3[\x80-\xbf]")
    return not any(map(foreign.search, iter(lambda: file.read(_CHUNK_BYTES), b"")))

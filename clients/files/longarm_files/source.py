"""From a file's bytes to its lines."""

import gzip
import io
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, cast

from charset_normalizer import CharsetMatch, from_bytes

from longarm_files.errors import TableError

OnProgress = Callable[[int, int], None]
"""Is told how much is done, and of how much."""

LONGEST_LINE = 1 << 22

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_SAMPLE_BYTES = 1 << 16
_LINES_A_REPORT = 4096
_NAME_IT = "save it as UTF-8, or name its encoding with --encoding"


class Source:
    """A file that can be read more than once."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path, self._given = path, encoding
        self.notes: dict[str, None] = {}
        """What the user should know of how it was read."""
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
        size, encoding = self.path.stat().st_size, self._encoding
        with self._open() as (file, content):
            try:
                text = io.TextIOWrapper(content, encoding, newline="")
                with text:
                    for count, line in enumerate(iter(lambda: text.readline(LONGEST_LINE), ""), 1):
                        if len(line) == LONGEST_LINE:
                            raise self.error(f"it is over {LONGEST_LINE:,} characters long", count)
                        if progress and count % _LINES_A_REPORT == 0:
                            progress(file.tell(), size)
                        yield line.removeprefix("\ufeff")
            except LookupError:
                raise self.error(f"there is no text encoding named {encoding!r}") from None
            except UnicodeError:
                raise self.error(f"it is not all in {encoding}; {_NAME_IT}") from None
        if progress:
            progress(size, size)

    @cached_property
    def _encoding(self) -> str:
        if self._given:
            return self._given
        # Cells are not prose, so the library's ranking by odd characters only breaks ties.
        fitting = from_bytes(
            self._sample(), cp_isolation=_ENCODINGS, threshold=1e9, preemptive_behaviour=False
        )
        found = max(fitting, key=_likelihood, default=None)
        if found is None:
            raise self.error(f"it is not text in UTF-8, UTF-16 or Windows-1252; {_NAME_IT}")
        if found.encoding == "cp1252":
            self.note("it was read as Windows-1252; if that is wrong, give --encoding")
        return found.encoding

    def _sample(self) -> bytes:
        """The first block that is not plain ASCII, since the file may not fit into memory."""
        with self._open() as (_, content):
            first = block = content.read(_SAMPLE_BYTES)
            while block.isascii() and block:
                block = content.read(_SAMPLE_BYTES)
            while not block[-2:].isascii() and len(block) < LONGEST_LINE:
                if not (rest_of_character := content.read(4)):
                    break
                block += rest_of_character
        return block or first

    @contextmanager
    def _open(self) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        """The file, and its content."""
        is_packed = self.signature.startswith(b"\x1f\x8b")
        with self.path.open("rb") as file:
            try:
                yield file, cast(IO[bytes], gzip.GzipFile(fileobj=file)) if is_packed else file
            except (gzip.BadGzipFile, EOFError, zlib.error):
                raise self.error("its gzip compression is damaged or cut short") from None


def _likelihood(match: CharsetMatch) -> tuple[bool, ...]:
    names, start = match.could_be_from_charset, str(match)[:9]
    return match.bom, "\0" not in start, "utf_8" in names, "cp1252" in names, start.isascii()

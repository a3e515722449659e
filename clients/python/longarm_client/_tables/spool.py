"""A list of values in a temporary file, so that memory use does not grow with a table."""

import os
import pickle
from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import Generic

from longarm_client._steps import T


class Spool(Generic[T]):
    def __init__(self) -> None:
        self._file, self._end = TemporaryFile(), 0  # noqa: SIM115

    def close(self) -> None:
        self._file.close()

    def add(self, value: T) -> None:
        self._file.seek(0, os.SEEK_END)
        pickle.dump(value, self._file)
        self._end = self._file.tell()

    def __iter__(self) -> Iterator[T]:
        """Yields all values, including those that are added during the iteration."""
        position = 0
        while position < self._end:
            self._file.seek(position)
            value: T = pickle.load(self._file)
            position = self._file.tell()
            yield value

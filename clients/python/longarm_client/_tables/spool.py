"""Values that wait on disk, so that memory does not grow with a table."""

import pickle
from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import Generic

from longarm_client._steps import T


class Spool(Generic[T]):
    """Add them all, and then read them."""

    def __init__(self) -> None:
        self._file, self._count = TemporaryFile(), 0  # noqa: SIM115

    def close(self) -> None:
        self._file.close()

    def add(self, value: T) -> None:
        pickle.dump(value, self._file)
        self._count += 1

    def __iter__(self) -> Iterator[T]:
        self._file.seek(0)
        for _ in range(self._count):
            yield pickle.load(self._file)

"""Writes a file so that it is either complete or absent."""

import os
import signal
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from longarm.cli.errors import CommandError


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield an empty draft that only its owner can read. It becomes `path` if the block
    succeeds.
    """
    # SIGTERM must remove the draft too, as Ctrl-C does.
    usual_handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if path.exists() and not path.is_file():
            raise CommandError(f"cannot write {path}: it is a folder, a pipe or a device")
        target = path.resolve()
        with tempfile.TemporaryDirectory(prefix=".longarm-", dir=target.parent) as folder:
            draft = Path(folder, "partial")
            draft.touch(mode=0o600)
            yield draft
            with draft.open("r+b") as written:
                os.fsync(written.fileno())
            draft.replace(target)
    except OSError as error:
        raise CommandError(f"cannot write {path}: {error.strerror}") from None
    finally:
        signal.signal(signal.SIGTERM, usual_handler)

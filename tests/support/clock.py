"""A wall clock for other processes, which a test can move while they run.

    clock = Clock(tmp_path)
    with serving(database_url, clock=clock) as api:
        clock.move(86_400)

It runs at the real rate, and `time.monotonic` and `datetime.now` are left alone.
"""

import os
import tempfile
import time
from pathlib import Path

# Python imports `sitecustomize` as it starts, so this reaches a server's workers too.
_SITECUSTOMIZE = """
import time
from pathlib import Path

real, offset = time.time_ns, Path(__file__).with_name("offset")
time.time_ns = lambda: real() + int(offset.read_bytes())
time.time = lambda: time.time_ns() / 1e9
"""


class Clock:
    def __init__(self, folder: Path, start: float | None = None) -> None:
        """It keeps its files under `folder`. `start` is in seconds since 1970; by default, now."""
        self._folder = Path(tempfile.mkdtemp(prefix="clock-", dir=folder))
        (self._folder / "sitecustomize.py").write_text(_SITECUSTOMIZE)
        self._offset = 0
        self.move(0 if start is None else start - self.time())

    @property
    def environment(self) -> dict[str, str]:
        """A Python process that starts with these variables follows this clock."""
        path = [str(self._folder), os.environ.get("PYTHONPATH")]
        return {"PYTHONPATH": os.pathsep.join(filter(None, path))}

    def time(self) -> float:
        return (time.time_ns() + self._offset) / 1e9

    def move(self, seconds: float) -> None:
        """Jump forwards, or with a negative number backwards."""
        self._offset += round(seconds * 1e9)
        # By a rename, so that no reader meets half a number.
        draft = self._folder / "draft"
        draft.write_text(str(self._offset))
        draft.replace(self._folder / "offset")

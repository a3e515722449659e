"""A wall clock for other processes, which a test can move while they run.

    clock = Clock(tmp_path)
    with serving(database_url, clock=clock) as api:
        clock.move(86_400)

Between moves the clock runs at the real rate. It does not affect `time.monotonic` or
`datetime.now`.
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
        """Keeps its files under `folder`. `start` is in seconds since 1970; by default, now."""
        self._folder = Path(tempfile.mkdtemp(prefix="clock-", dir=folder))
        (self._folder / "sitecustomize.py").write_text(_SITECUSTOMIZE)
        self._offset = 0
        self.move(0 if start is None else start - self.time())

    @property
    def environment(self) -> dict[str, str]:
        """A Python process that starts with these variables follows this clock."""
        path = [str(self._folder), os.environ.get("PYTHONPATH")]
        return {"PYTHONPATH": os.pathsep.join(filter(None, path))}

    def follow(self) -> None:
        """Makes the calling process follow this clock for the rest of its life."""
        exec(_SITECUSTOMIZE, {"__file__": str(self._folder / "sitecustomize.py")})

    def time(self) -> float:
        return (time.time_ns() + self._offset) / 1e9

    def move(self, seconds: float) -> None:
        """Jump forwards, or with a negative number backwards."""
        self._offset += round(seconds * 1e9)
        # The rename is atomic, so no process reads a partly written number.
        draft = self._folder / "draft"
        draft.write_text(str(self._offset))
        draft.replace(self._folder / "offset")

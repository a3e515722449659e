"""A `longarm serve` process that starts quickly, for tests that need a server of their own.

A new Python process spends most of its start-up on imports. These servers are forked from one
process that has done the imports already. Each is still a separate process, so a test can freeze
it, kill it, or give it a clock of its own.
"""

import multiprocessing
import os
import sys
import tempfile
from pathlib import Path

from longarm.cli.main import main
from longarm_simulator.server import ServerStartError

_STOP_SECONDS = 15

_FORKING = multiprocessing.get_context("forkserver")
# Each child runs the top of pytest's start script again, which imports pytest.
_FORKING.set_forkserver_preload([__name__, "longarm.cli.serve", "longarm.cli.serving", "pytest"])


class ForkedServer:
    """Starts when entered and stops when left, as `ServerProcess` does."""

    def __init__(self, database, *options, environment, clock=None):
        address = ["--host", "127.0.0.1", "--port", "0"]
        self._arguments = ["serve", *address, "--database", database, *options]
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("LONGARM_")}
        self._environment, self._clock = inherited | environment, clock

    def __enter__(self):
        self._log = tempfile.NamedTemporaryFile()
        reader, writer = _FORKING.Pipe(duplex=False)
        given = self._arguments, self._environment, self._clock, writer, self._log.name
        self.process = _FORKING.Process(target=_serve, args=given, daemon=True)
        with reader, open(reader.fileno(), closefd=False) as output:
            with writer:
                self.process.start()
            announcement = output.readline()
        if not announcement:
            self.process.join()
            with self._log:
                raise ServerStartError(self.log())
        self.url = announcement.split()[-1]
        return self

    def __exit__(self, *_):
        with self._log:
            self.process.terminate()
            self.process.join(_STOP_SECONDS)
            self.process.kill()
            self.process.join()

    def log(self):
        return Path(self._log.name).read_text()


def _serve(arguments, environment, clock, output, log_path):
    os.environ.clear()
    os.environ.update(environment)
    os.dup2(output.fileno(), sys.stdout.fileno())
    os.dup2(os.open(log_path, os.O_WRONLY | os.O_APPEND), sys.stderr.fileno())
    if clock:
        clock.follow()
    main(arguments)

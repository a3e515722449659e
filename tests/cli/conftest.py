import json
from dataclasses import dataclass

import pytest

from longarm.cli.main import main
from tests.support.api import serving
from tests.support.clock import Clock


@dataclass
class Command:
    """Runs `longarm` in this process. The first argument is split at its spaces."""

    capture: pytest.CaptureFixture

    def __call__(self, words, *more):
        status, out, err = self.run(words, *more)
        assert (status, err) == (0, "")
        return out

    def json(self, words, *more):
        return json.loads(self(words, *more, "--json"))

    def refusal(self, words, *more):
        """Asserts that the command fails with one line, and returns that line."""
        status, _, err = self.run(words, *more)
        assert status != 0
        [line] = err.splitlines()
        return line

    def run(self, words, *more):
        with pytest.raises(SystemExit) as stopped:
            main([*words.split(), *map(str, more)])
        return stopped.value.code or 0, *self.capture.readouterr()


@pytest.fixture
def longarm(server_url, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LONGARM_URL", server_url)
    for name in ("LONGARM_KEY", "LONGARM_ADMIN_KEY", "LONGARM_DATABASE_URL", "FORCE_COLOR"):
        monkeypatch.delenv(name, raising=False)
    return Command(capsys)


@pytest.fixture
def own_api(longarm, tmp_path, monkeypatch):
    """A server with a movable `clock`, which the `longarm` fixture uses in this test."""
    with serving(f"sqlite:///{tmp_path / 'own.db'}", clock=Clock(tmp_path)) as api:
        monkeypatch.setenv("LONGARM_URL", api.url)
        yield api


@pytest.fixture
def name(sqlite_api):
    """A uniform experiment with the arms a and b."""
    return sqlite_api.create(seed=1)

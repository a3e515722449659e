from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.api import serving


@pytest.mark.thorough
def test_a_backup_made_under_traffic_can_be_served(longarm, sqlite_api, tmp_path):
    name = sqlite_api.create(learner={"kind": "thompson"})
    sqlite_api.play(name, 200, lambda arm: {"reward": 1})
    pending = sqlite_api.act(name)
    with ThreadPoolExecutor() as pool:
        traffic = pool.submit(sqlite_api.play, name, 300, lambda arm: {"reward": 2}, batch=10)
        longarm("backup copy.db --database", sqlite_api.database_url)
        traffic.result()
    assert [file.name for file in tmp_path.iterdir()] == ["copy.db"]

    with serving(f"sqlite:///{tmp_path / 'copy.db'}") as restored:
        log, report = restored.log(name), restored.report(name)
        assert log[:201] == sqlite_api.log(name)[:201]
        assert report["decisions"] == len(log)
        assert report["learned"] == sum(row["status"] == "settled" for row in log)
        assert restored.feedback(pending, reward=5) == "accepted"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("copy.db", "there is no database at longarm.db"),
        ("copy.db --database sqlite:///notes.txt", "not a database"),
        ("copy.db --database sqlite:///empty.db", "not a Longarm database"),
        ("notes.txt", "overwrites nothing"),
        ("copy.db --database postgres://me:secret@127.0.0.1/shop", "pg_dump"),
    ],
)
def test_what_cannot_be_backed_up(longarm, options, cause):
    Path("notes.txt").write_text("Not a database. " * 20)
    Path("empty.db").touch()
    refusal = longarm.refusal(f"backup {options}")
    assert cause in refusal
    assert "secret" not in refusal
    assert {file.name for file in Path().iterdir()} == {"notes.txt", "empty.db"}

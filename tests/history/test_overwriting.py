"""After an erasure, no file of a SQLite database holds the subject or their context."""

import sqlite3
from contextlib import closing
from random import Random

import pytest

from tests.support.api import assert_refused, serving


def stored_bytes(folder):
    return b"".join(file.read_bytes() for file in folder.glob("longarm.db*"))


@pytest.mark.thorough
def test_erased_bytes_are_overwritten_whatever_their_size(tmp_path):
    draw = Random(0)
    subjects = [f"subject-{draw.getrandbits(64):016x}" for _ in range(50)]
    with serving(f"sqlite:///{tmp_path / 'longarm.db'}") as api:
        name = api.create()
        requests = [
            {"experiment": name, "subject": one, "request_id": f"for-{one}"}
            | {"context": {"note": one * (1, 20, 210)[at % 3]}}  # up to 5 kB
            for at, one in enumerate(subjects)
        ]
        for decision in api.batch("/act", requests)[::2]:
            api.feedback(decision, reward=1)
        erased = subjects[::5]
        for subject in erased:
            api.ok("POST", f"/experiments/{name}/erase", {"subject": subject})
        left = stored_bytes(tmp_path)
    assert subjects[1].encode() in left
    assert [one for one in erased if one.encode() in left] == []


@pytest.mark.thorough
def test_an_erasure_is_not_confirmed_while_a_backup_holds_the_old_pages(tmp_path):
    with serving(f"sqlite:///{tmp_path / 'longarm.db'}") as api:
        path, body = f"/experiments/{(name := api.create())}/erase", {"subject": "the-subject"}
        api.act(name, **body)
        with closing(sqlite3.connect(tmp_path / "longarm.db", isolation_level=None)) as backup:
            backup.execute("BEGIN")
            backup.execute("SELECT * FROM decisions").fetchall()
            assert_refused(api.post(path, json=body), 503, "database_unavailable")
        api.ok("POST", path, body)
        assert b"the-subject" not in stored_bytes(tmp_path)

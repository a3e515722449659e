"""The clients against a real server that stands still."""

import pytest

import longarm_client as sdk
from tests.support.api import eventually
from tests.support.processes import frozen


def test_a_frozen_server_costs_three_timeouts_and_credits_no_unseen_arm(connect, sqlite_api):
    name, client = sqlite_api.create(), connect(sqlite_api.url, timeout=0.3)
    sqlite_api.act(name, subject="regular", request_id="before")
    with frozen([sqlite_api.server.process.pid]):
        subjects = ["regular", *map(str, range(9))]
        assert all(client.act(name, subject=one, fallback="a").is_fallback for one in subjects)

    eventually(lambda: not client.act(name, subject="regular", fallback="a").is_fallback)
    eventually(lambda: sqlite_api.report(name)["decisions"] == 1)
    # Only the first three were sent, and the regular had seen their arm already. A busy server may
    # have skipped the other two, since their caller had gone.
    *unseen, seen = sorted(row["status"] for row in sqlite_api.log(name))
    assert seen == "pending"
    assert unseen in ([], ["abandoned"], ["abandoned"] * 2)
    with sdk.Client(sqlite_api.url) as till:
        assert till.track("0", [name], reward=1) == {name: "not_exposed"}
        assert till.track("regular", [name], reward=1) == {name: "accepted"}


def test_a_purchase_does_not_overtake_its_own_clients_withdrawal(sqlite_api, monkeypatch):
    monkeypatch.setattr("longarm_client._outages._FIRST_PAUSE_SECONDS", 600)
    name = sqlite_api.create()
    with sdk.Client(sqlite_api.url, timeout=0.3) as client:

        def is_committed_unseen():
            with frozen([sqlite_api.server.process.pid]), pytest.raises(sdk.UnavailableError):
                client.act(name, subject="buyer")
            return sqlite_api.log(name)

        eventually(is_committed_unseen)
        client._timeout = 30
        with pytest.raises(sdk.NotFoundError, match="no decision"):
            client.feedback(experiment=name, subject="buyer", reward=1)

"""Servers that die, drain, share a database, or meet callers who misbehave."""

import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest
from sqlalchemy import text

from tests.faults.load import FTPL, Load
from tests.faults.locks import write_lock
from tests.support.api import assert_refused, eventually, serving
from tests.support.stored import query, stored_snapshot

pytestmark = pytest.mark.thorough


def test_kill_9_under_load_loses_nothing(database_url):
    with serving(database_url) as first, Load(first.create(learner=FTPL), first.url) as load:
        load.wait_for_more()
        first.server.process.kill()
        eventually(lambda: load.failures)
        with serving(database_url) as second:
            load.urls[0] = second.url
            load.wait_for_more()
            load.__exit__(None)
            load.assert_nothing_lost_or_doubled(second)


def test_two_replicas_lose_no_update_nor_anything_when_one_is_killed(api):
    with (
        serving(api.database_url) as doomed,
        Load(doomed.create(learner=FTPL), doomed.url, api.url) as load,
    ):
        load.wait_for_more(100)
        doomed.server.process.kill()
        load.wait_for_more()
    assert load.failures["no answer"]
    load.assert_nothing_lost_or_doubled(api)


def queue_depth(api):
    lines = api.get("/metrics").text.splitlines()
    return next(float(line.split()[1]) for line in lines if line.startswith("longarm_queue_depth"))


def test_a_full_queue_refuses_more_and_is_drained_on_sigterm(database_url):
    server = serving(database_url, "--queue-limit", "10", forked=False)
    with server as busy, ThreadPoolExecutor() as pool:
        name = busy.create()
        with write_lock(database_url):
            waiting = pool.submit(busy.act_many, name, 10)
            eventually(lambda: queue_depth(busy) == 10)
            refused = busy.post("/act", json={"experiment": name})
            busy.server.process.terminate()
            eventually(lambda: "Shutting down" in busy.server.log())
        answered = [decision["decision_id"] for decision in waiting.result()]
        assert busy.server.process.wait(30) == 0

    assert_refused(refused, 503, "overloaded")
    assert refused.headers["retry-after"] == "1"
    assert stored_snapshot(database_url, name).experiment.traffic.decisions == len(answered) == 10


def test_a_caller_who_hangs_up_harms_nobody(api):
    name, address = api.create(), urlsplit(api.url)
    body = f'{{"experiment": "{name}", "request_id": "r"}}'
    request = f"POST /act HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n{body}"
    for sent in (request[:20], request[:-5], request):
        with socket.create_connection((address.hostname, address.port)) as connection:
            connection.sendall(sent.encode())

    retried = api.act(name, request_id="r")

    assert [row["decision_id"] for row in api.log(name)] == [retried["decision_id"]]
    assert "Unexpected" not in api.server.log()


def test_another_process_takes_over_the_job_of_one_that_died(api):
    name = api.create()
    api.play(name, 50, lambda _: {"reward": 1})
    job = api.finish(name, api.ok("POST", f"/experiments/{name}/rebuild"))
    # This is the row that a process leaves when it is killed halfway and its lease has run out.
    orphan = text("UPDATE jobs SET status = 'running', done = 7, leased_until = 1 WHERE id = :id")
    query(api.database_url, lambda transaction: transaction.connection.execute(orphan, job))
    assert api.finish(name, job) == job

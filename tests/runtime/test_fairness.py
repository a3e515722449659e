"""No experiment, and no caller, has the writer to itself. `benchmarks.stress` times it."""

import asyncio
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import pytest
from sqlalchemy import text

from longarm.common.errors import OverloadedError
from longarm.database.connection import Database
from longarm.runtime import writer
from longarm.runtime.pacing import TURN_SECONDS
from longarm.runtime.tasks import unchecked
from longarm.server.engine import STORES
from tests.faults.locks import write_lock
from tests.support.api import assert_refused, eventually, serving
from tests.support.stored import assert_learner_matches_log, query
from tests.support.writer import committing


def run_writer(api, main):
    with (
        closing(Database(api.database_url)) as database,
        closing(writer.Writer(database, STORES, 1_000)) as one,
    ):
        return asyncio.run(main(one))


def spin():
    until = time.thread_time() + TURN_SECONDS
    while time.thread_time() < until:
        pass


def slow(name, done):
    def work(_):
        spin()
        done.append(name)

    return unchecked(name, work)


@pytest.mark.parametrize("heavy", [[["a"] * 10], [["a"]] * 10, [list("abcdefghij")]])
def test_a_newcomer_goes_before_the_rest_of_heavy_work(sqlite_api, heavy, monkeypatch):
    # Waiting earns a batch credit, so on a busy machine real time would change the order.
    start, done = time.monotonic() - time.process_time(), []
    clock = SimpleNamespace(monotonic=lambda: start + time.process_time())
    monkeypatch.setattr(writer, "time", clock)

    async def main(one):
        batches = [[slow(name, done) for name in names] for names in [*heavy, ["bystander"]]]
        await asyncio.gather(*map(one.submit, batches))

    run_writer(sqlite_api, main)
    assert (len(done), done.index("bystander")) == (11, 1)


def test_work_that_fills_a_turn_does_not_join_one_that_has_begun(sqlite_api):
    def lump(_):
        for _ in range(3):
            spin()

    with committing(sqlite_api.database_url) as commit:
        commit(unchecked("a", lump))
        assert commit(unchecked("b", lambda _: "light"), unchecked("a", lump)) == ["light"]


def test_a_batch_that_was_cut_short_is_not_overtaken_for_ever(sqlite_api):
    async def main(one):
        cut_short = asyncio.create_task(one.submit([slow("a", []), slow("a", [])]))

        async def newcomers():
            while not cut_short.done():
                await one.submit([slow("a", [])])

        await asyncio.gather(newcomers(), newcomers(), newcomers())
        return await cut_short

    assert run_writer(sqlite_api, main) == [None, None]


@pytest.mark.thorough
def test_what_is_not_begun_by_the_deadline_is_refused_and_never_done(sqlite_api, monkeypatch):
    monkeypatch.setattr(writer, "DEADLINE_SECONDS", 2)
    done = []

    async def main(one):
        results = await one.submit([slow("a", done) for _ in range(100)])
        await one.submit([slow("b", [])])
        return results

    results = run_writer(sqlite_api, main)
    assert results[0] is None
    assert isinstance(results[-1], OverloadedError)
    assert len(done) - results.count(None) in (0, 1)


def metric(api, name):
    lines = api.get("/metrics").text.splitlines()
    return next(float(line.split()[1]) for line in lines if line.startswith(name))


@pytest.mark.thorough
def test_a_stuck_writer_shows_and_skips_a_caller_who_has_gone(tmp_path):
    with serving(f"sqlite:///{tmp_path}/longarm.db") as api, ThreadPoolExecutor() as pool:
        name = api.create()
        body = f'{{"experiment": "{name}"}}'
        head = f"POST /act HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n"
        with write_lock(api.database_url):
            ready = pool.submit(api.get, "/readyz")
            eventually(lambda: metric(api, "longarm_writer_stalled_seconds") > 0)
            with socket.create_connection((api.base_url.host, api.base_url.port)) as connection:
                connection.sendall((head + body).encode())
            assert_refused(ready.result(), 503, "database_unavailable")
        assert api.get("/readyz").is_success
        assert api.report(name)["decisions"] == 0


def test_an_answer_has_a_limit(sqlite_api):
    name = sqlite_api.create(arms=[{"name": "a", "payload": "x" * 900_000}])
    results = sqlite_api.act_many(name, 1_000)
    assert all("arm" in one for one in results[:18])
    assert all("16 MiB" in one["error"]["detail"] for one in results[18:])
    assert sqlite_api.report(name)["decisions"] == 18


@pytest.mark.thorough
def test_settings_have_a_limit_and_a_page_of_them_is_cut_short(sqlite_api):
    name = sqlite_api.create(name=f"zz-{time.time_ns()}")
    sqlite_api.create(name=f"{name}-next")
    for number in range(9):
        arms = [{"name": str(number), "payload": "x" * 1_000_000}]
        answer = sqlite_api.patch(f"/experiments/{name}", json={"arms": arms})
    assert_refused(answer, 422, "invalid_request", "8 MiB")
    assert sqlite_api.ok("GET", "/experiments?after=zz-0")["next"] == name
    sqlite_api.ok("DELETE", f"/experiments/{name}")


def test_a_rankings_copies_of_its_context_have_a_limit(sqlite_api):
    request = {"experiment": sqlite_api.create(), "count": 50, "context": {"x": "x" * 100_000}}
    assert_refused(sqlite_api.post("/act", json=request), 422, "invalid_request", "4 MiB")


def test_a_client_key_pays_for_the_bytes_that_it_sends(admin_api):
    key = admin_api.ok("POST", "/keys", {"role": "client"})["key"]
    request = {"experiment": admin_api.create(), "context": {"x": "x" * 1_000_000}}
    headers = {"Authorization": f"Bearer {key}"}
    statuses = [
        admin_api.post("/act", json=request, headers=headers).status_code for _ in range(20)
    ]
    assert (statuses[0], statuses[-1]) == (403, 429)


def test_a_job_that_never_gets_further_fails_with_the_reason(api):
    name = api.create()
    job = api.finish(name, api.ok("POST", f"/experiments/{name}/rebuild"))
    stalled = text(
        "UPDATE jobs SET status = 'running', stalls = 8, leased_until = 1 "
        "WHERE experiment_id = (SELECT id FROM experiments WHERE name = :name)"
    )
    query(api.database_url, lambda t: t.connection.execute(stalled, {"name": name}))
    assert "no further in 8 attempts" in api.finish(name, job)["error"]


@pytest.mark.thorough
def test_two_replicas_that_take_turns_learn_what_the_log_teaches(api):
    name = api.create(learner={"kind": "auto"})
    with serving(api.database_url) as other:
        for turn in range(40):
            one = (api, other)[turn % 2]
            one.play(name, 7, lambda arm: {"reward": ord(arm) % 5}, batch=7, context={"n": turn})
            if turn == 20:
                api.finish(
                    name, api.change(name, learner={"contamination": 0.1, "kind": "auto"})["job"]
                )
    assert_learner_matches_log(api.database_url, name)

"""A client that was used before a fork, as under a server that preloads the application."""

import json
import subprocess
import sys
import textwrap

import pytest

from tests.client.wire import until

PRIVACY = {"epsilon": 1, "low": 0, "high": 1, "mechanism": "laplace"}

# A process of its own, since a fork would copy pytest's threads and servers too.
_PROGRAM = """
import asyncio, json, os, sys, time
from longarm_client import *

url, name, privacy = json.loads(sys.argv[1])

def in_children(work, count=4):
    children = []
    for number in range(count):
        if not (child := os.fork()):
            try:
                os.write(1, json.dumps(work(number)).encode() + b"\\n")
            finally:
                os._exit(0)
        children.append(child)
    for child in children:
        os.waitpid(child, 0)
"""


def run(body, url, name="shop", cwd=None):
    command = [sys.executable, "-c", _PROGRAM + textwrap.dedent(body)]
    command.append(json.dumps([url, name, PRIVACY]))
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, cwd=cwd)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_each_child_has_its_own_connection_and_so_its_own_answers(sqlite_api):
    name = sqlite_api.create()
    body = """
        plain, awaited, loop = Client(url), AsyncClient(url), asyncio.new_event_loop()
        plain.act(name), loop.run_until_complete(awaited.act(name))

        def ports():
            with plain.stream("/healthz") as response:
                yield response.extensions["network_stream"].get_extra_info("client_addr")[1]
                response.read()

        def work(number):
            arms = [f"arm-{number}"]
            got = [plain.act(name, arms=arms).arm for _ in range(10)]
            got.append(asyncio.run(awaited.act(name, arms=arms)).arm)
            return got == arms * 11, *ports()

        [before] = ports()
        in_children(work)
        plain.act(name)
        print(json.dumps([[before] == [*ports()], before]))
    """
    results = run(body, sqlite_api.url, name)
    assert [right for right, _ in results] == [True] * 5
    assert len({port for _, port in results}) == 5
    assert len({row["request_id"] for row in sqlite_api.log(name)}) == 47


@pytest.mark.parametrize("client", ["inherited", "LocalClient(url, experiments=[name])"])
def test_a_multiprocessing_child_uploads_its_local_decisions_as_it_ends(sqlite_api, client):
    name = sqlite_api.create()
    body = f"""
        import multiprocessing, threading
        inherited = LocalClient(url, experiments=[name])
        inherited.ready()

        def work(has_thread):
            local = {client}
            local.ready()
            play = lambda: [local.feedback(local.act(name), reward=1) for _ in range(100)]
            threading.Timer(0.2, play).start() if has_thread else play()

        for has_thread in (False, True):
            child = multiprocessing.get_context("fork").Process(target=work, args=[has_thread])
            child.start(), child.join()
    """
    run(body, sqlite_api.url, name)
    assert [row["reward"] for row in sqlite_api.log(name)] == [1] * 200


def test_no_child_reports_with_noise_that_was_drawn_before_the_fork(wire):
    wire.decision["privacy"] = PRIVACY
    body = """
        client = PrivateClient(url, **privacy)
        inherited = client.act(name)

        def work(number):
            try:
                client.feedback(inherited, reward=number / 4)
            except PrivacyError as error:
                return str(error), client.feedback(client.act(name), reward=0)

        in_children(work)
        client.feedback(inherited, reward=1)
    """
    results = run(body, wire.url)
    assert [("before a fork" in why, status) for why, status in results] == [(True, "accepted")] * 4
    reported = [json.loads(each)["decision_id"] for each in wire.bodies("/feedback")]
    assert sorted(reported) == ["d1", "d2", "d3", "d4", "d5"]


@pytest.mark.thorough
def test_a_child_shares_the_budget_and_delivers_after_its_parent_has_closed(wire, tmp_path):
    wire.decision["privacy"] = PRIVACY
    body = """
        client = PrivateClient(url, **privacy, budget=3, store="privacy.db")
        client.act(name)
        client._courier.get().stop()

        def work(number):
            decision = client.act(name, report_after=0.1, default=0, fallback="control")
            time.sleep(2)
            return decision.is_fallback

        in_children(work)
    """
    assert sorted(run(body, wire.url, cwd=tmp_path)) == [False, False, True, True]
    until(lambda: all(id_ in b"".join(wire.bodies("/feedback")) for id_ in (b"d2", b"d3")))

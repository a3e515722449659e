"""The docs' example for languages with no SDK."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.client.conftest import wire as wire
from tests.client.wire import HANG_UP, SLOW_BODY, problem
from tests.support.requirements import require

SOURCE = Path(__file__).parents[2] / "clients" / "java" / "Checkout.java"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    require(shutil.which("javac") and shutil.which("java"), "a JDK, 17 or later")
    classes = tmp_path_factory.mktemp("java")
    subprocess.run(["javac", "-Xlint:all", "-Werror", "-d", classes, SOURCE], check=True)

    def run(url, experiment="checkout", subject="user-42", key=""):
        environment = os.environ | {"LONGARM_URL": url, "LONGARM_KEY": key}
        command = ["java", "-cp", classes, "Checkout", experiment, subject]
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)

    return run


def test_it_acts_and_reports(run, admin_api):
    arm, subject = 'the "bold"\t$1 \\ one\x01', 'user "42"\\\n$1'
    name = admin_api.create(arms=[{"name": arm, "payload": {"arm": "no", "decision_id": "no"}}])
    done = run(admin_api.url, name, subject, admin_api.key)
    assert (done.stdout, done.stderr) == (f"Showing {arm}\nThe report is accepted\n", "")
    assert [(row["subject"], row["reward"]) for row in admin_api.log(name)] == [(subject, 12.5)]


def test_a_mistake_is_not_hidden_by_the_fallback(run, sqlite_api):
    done = run(sqlite_api.url, "missing")
    assert done.returncode == 1
    assert "experiment_not_found" in done.stderr


def test_a_retry_waits_as_it_was_asked_to_and_sends_the_same_bytes(run, wire):
    wire.mishaps += [problem(429, "rate_limited", Retry_After="1"), HANG_UP, None, HANG_UP]
    assert run(wire.url).stdout == "Showing bold\nThe report is accepted\n"
    acts, reports = wire.bodies("/act"), wire.bodies("/feedback")
    assert (acts, reports) == ([acts[0]] * 3, [reports[0]] * 2)
    assert wire.seen[1].at - wire.seen[0].at >= 1


@pytest.mark.parametrize(
    "mishaps",
    [[problem(503, "overloaded")] * 3, pytest.param([SLOW_BODY], marks=pytest.mark.thorough)],
)
def test_an_outage_gives_the_fallback_and_withdraws_the_act(run, wire, mishaps):
    wire.mishaps += mishaps
    assert run(wire.url).stdout == "Showing control\nThe report is ignored\n"
    assert [seen.path for seen in wire.seen] == ["/act"] * len(mishaps)
    request_id = json.loads(wire.seen[0].body)["request_id"]
    assert wire.withdrawn == [{"experiment": "checkout", "request_id": request_id}]

import json
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from prometheus_client.parser import text_string_to_metric_families

from longarm.cli.errors import CommandError
from longarm.cli.serve import serve
from tests.support.api import Api, eventually, serving
from tests.support.postgres import free_port


@pytest.mark.thorough
def test_a_port_in_use_ends_the_command_with_one_line(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        command = [sys.executable, "-m", "longarm", "serve"]
        environment = os.environ | {"LONGARM_PORT": str(port)}
        run = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 1
    assert (
        run.stderr == f"longarm: cannot listen on 127.0.0.1 port {port}: Address already in use\n"
    )
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"database": "nonsense"}, "must look like sqlite:///"),
        ({"database": "mysql://user:hidden@127.0.0.1/db"}, "must look like"),
        ({"database": "postgres://user:hidden@127.0.0.1:port/db"}, "must look like"),
        ({"database": "postgres://user:hidden@127.0.0.1:CLOSED/db"}, "Connection refused"),
        ({"database": "postgres://user:hidden@127.0.0.1:CLOSED/db?colour=red"}, "colour"),
        ({"database": "sqlite://"}, "needs a file"),
        ({"database": "sqlite:///no/such/folder.db"}, "unable to open"),
        ({"database": "sqlite:///notes.txt"}, "not a database"),
        ({"host": "0.0.0.0"}, "LONGARM_ADMIN_KEY"),
        ({"allow_origin": ["shop.example.com"]}, "not an origin"),
    ],
    ids=str,
)
def test_a_bad_setting_is_named(options, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("LONGARM_ADMIN_KEY", raising=False)
    (tmp_path / "notes.txt").write_text("These notes are long enough to have a header. " * 9)
    database = options.get("database", "sqlite:///longarm.db").replace("CLOSED", str(free_port()))
    with pytest.raises(CommandError, match=words) as failure:
        serve(**options | {"database": database, "port": 0})
    assert "hidden" not in str(failure.value)


def test_the_variable_that_kubernetes_sets_is_no_port(longarm, monkeypatch):
    started = []
    monkeypatch.setattr("longarm.cli.serving.run_server", lambda _, port, *__: started.append(port))
    monkeypatch.setenv("LONGARM_PORT", "tcp://10.0.0.7:80")
    longarm("serve")
    assert started == [8000]
    assert "65535" in longarm.refusal("serve --port eighty")


def test_an_old_sqlite_is_refused_at_the_start(longarm, monkeypatch):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 34, 1))
    assert "needs 3.35" in longarm.refusal("serve --port 0")


def samples(api):
    families = text_string_to_metric_families(api.get("/metrics").text)
    return {
        (one.name, *one.labels.values()): one.value for family in families for one in family.samples
    }


@pytest.mark.thorough
def test_workers_share_their_metrics_and_log_json_without_secrets(tmp_path):
    options = "--workers", "2", "--log-format", "json", "--access-log"
    database = f"sqlite:///{tmp_path / 'longarm.db'}"
    with serving(database, *options, admin_key="sesame", forked=False) as api:
        eventually(lambda: api.server.log().count("startup complete") == 2)
        name = api.create()

        def visit(_):
            with Api(api.url, api.key) as visitor:
                decision = visitor.act(name, context={"city": "Oslo"})
                visitor.try_feedback(decision, loss=12.345)
                visitor.feedback(decision, reward=12.345)

        with ThreadPoolExecutor(8) as pool:
            list(pool.map(visit, range(80)))
        figures, log, scraped = samples(api), api.server.log(), api.get("/metrics").text

    assert figures["longarm_request_seconds_count", "POST", "/act", "200"] == 80
    assert figures["longarm_request_seconds_count", "POST", "/feedback", "422"] == 80
    assert figures["longarm_outcomes_total", "settled"] == 80
    # Each worker also shares its clock, every few seconds.
    assert 3 * 80 + 1 <= figures["longarm_batch_size_sum",] < 4 * 80
    assert figures["longarm_queue_depth",] == figures["longarm_settling_lag_seconds",] == 0
    assert "# TYPE process_cpu_seconds_total counter" in scraped
    assert figures["process_cpu_seconds_total",] > 1
    assert figures["process_resident_memory_bytes",] > 100e6
    lines = [json.loads(line) for line in log.splitlines()]
    assert len({line["process"] for line in lines if "/act" in line["message"]}) == 2
    assert not any(
        secret in line["message"] for line in lines for secret in ("sesame", "Oslo", "12.345")
    )

"""`longarm demo --keep`."""

import re
import signal
from types import SimpleNamespace

import httpx
import pytest

from longarm.cli.main import main
from longarm_simulator import live_traffic
from tests.support.api import Api


def test_it_serves_live_traffic_until_it_is_terminated(capsys, monkeypatch):
    learned, urls = [], []

    def between_visits(_seconds):
        urls.extend(re.findall(r"(http://\S+)/dashboard/", capsys.readouterr().out))
        with Api(urls[0]) as api:
            names = re.findall(r'id="experiment-(.+?)"', api.get("/dashboard/").text)
            learned.append({name: api.report(name)["learned"] for name in names})
            if len(learned) == 2:
                signal.raise_signal(signal.SIGTERM)
            api.ok("DELETE", "/experiments/checkout")

    monkeypatch.setattr("longarm_simulator.demo.DEMO_RUNS", ())
    monkeypatch.setattr(live_traffic, "time", SimpleNamespace(sleep=between_visits, time=float))
    with pytest.raises(SystemExit) as stopped:
        main(["demo", "--keep"])

    first, second = learned
    assert first.keys() == {story.name for story in live_traffic.LIVE_EXPERIMENTS}
    assert second.keys() == first.keys() - {"checkout"}
    assert all(0 < first[name] < second[name] for name in second)
    assert not stopped.value.code
    with Api(urls[0]) as api, pytest.raises(httpx.ConnectError):
        api.get("/healthz")

"""Sends every kind of request that an experiment can get, each as large as it may be."""

import secrets
import time
from contextlib import suppress
from random import Random
from typing import Any

import httpx
from msgspec import json

from benchmarks.stress.shapes import Workload, in_bodies
from longarm_client import LongarmError
from longarm_client._local.deciding import Decider
from longarm_client._local.outbox import Outbox
from longarm_client._local.policy import Policy


class Tour:
    """A refusal counts as an answer. Only a fault of the server, or a broken stream, is raised."""

    def __init__(self, admin: httpx.Client, shape: Workload, draw: Random) -> None:
        self._admin, self._shape, self._draw = admin, shape, draw
        self._name = f"heavy-{secrets.token_hex(4)}"
        self._path = f"/experiments/{self._name}"
        self.steps: list[tuple[float, str]] = []
        """Each step's starting time and name."""
        self.decisions = 0

    def run(self, rounds: int) -> None:
        arms = [] if self._shape.brings_arms else self._shape.all_arms(self._draw)
        self._send("PUT", self._path, self._shape.settings()).raise_for_status()
        for some in _in_bodies(arms):
            self._send("PATCH", self._path, {"arms": some})
        for _ in range(rounds):
            self._play()
        time.sleep(self._shape.window if self._shape.window < 10 else 0)
        for route in ("", "/report", "/history", "/changes"):
            self._send("GET", self._path + route)
        self._upload()
        for path in ("/experiments", "/dashboard/", f"/dashboard/{self._name}"):
            self._send("GET", path)
        for format_ in ("jsonl", "csv", "dsjson"):
            self._export(format_)
        self._import()
        self._send("POST", f"{self._path}/rebuild")
        time.sleep(2)
        self._send("PATCH", self._path, {"retention_seconds": 1})
        self._send("DELETE", self._path).raise_for_status()
        time.sleep(0.5)

    def _play(self) -> None:
        shape, draw = self._shape, self._draw
        made = [one for _ in range(shape.batches) for one in self._act()[:1_000]]
        draw.shuffle(made)
        reports = [
            {
                "decision_id": one["decision_id"],
                "reward": draw.random(),
                "metrics": {f"cost-{n}": draw.random() for n in range(shape.limits)},
            }
            for one in made
        ]
        for some in _in_bodies(reports):
            self._send("POST", "/feedback/batch", {"requests": some}, self._new_key())

    def _act(self) -> list[Any]:
        answer = self._send("POST", "/act/batch", {"requests": self._requests()}, self._new_key())
        results = json.decode(answer.content)["results"] if answer.is_success else []
        made = [one for each in results for one in each.get("ranking") or [each] if "arm" in one]
        self.decisions += len(made)
        return made

    def _upload(self) -> None:
        if not (published := self._send("GET", f"{self._path}/policy")).is_success:
            return
        policy, sdk = Policy(published.json()), Decider(Outbox(10**9), self._draw)
        with suppress(LongarmError):  # the SDK refuses what no upload could hold
            for request in self._requests()[:500]:
                made = sdk.act(self._name, policy, request.get("context"), None, None, False)
                report = {"decision_id": made.decision_id, "reward": self._draw.random(), "at": 0}
                sdk.outbox.add_report(self._name, json.encode(report).decode())
        for batch in sdk.outbox.waiting()[:1]:
            self._send("POST", "/upload", json.decode(batch.body()), self._new_key())

    def _import(self) -> None:
        started = self._send("POST", f"{self._path}/imports", {"digest": "stress"})
        path = f"{self._path}/imports/{started.raise_for_status().json()['id']}"
        row = {"arm": "arm-0", "outcome": 1, "probability": 0.5}
        rows = [
            row | {"row": number, "context": request.get("context")}
            for number, request in enumerate(self._requests(), 1)
        ]
        self._send("POST", f"{path}/rows", {"rows": (fitting := _in_bodies(rows)[0])})
        self._send("POST", f"{path}/finish", {"rows": len(fitting)})

    def _requests(self) -> list[Any]:
        """As many acts as one batch may hold."""
        requests = [self._shape.request(self._name, self._draw)]
        fitting = min(1_000_000 // (len(json.encode(requests[0])) + 200), 1_000)
        requests += [self._shape.request(self._name, self._draw) for _ in range(fitting - 1)]
        return _in_bodies(requests)[0]

    def _new_key(self) -> str:
        """Make a new key, so that each request starts with a full allowance."""
        request = {"role": self._shape.role, "local": self._shape.role == "client"}
        return str(self._admin.post("/keys", json=request).raise_for_status().json()["key"])

    def _export(self, format_: str) -> None:
        self.steps.append((time.monotonic(), f"export as {format_}"))
        until = time.monotonic() + 1
        with self._admin.stream("GET", f"{self._path}/decisions?format={format_}") as response:
            for _ in response.raise_for_status().iter_raw():
                if time.monotonic() > until:
                    return

    def _send(self, method: str, path: str, body: Any = None, key: str = "") -> httpx.Response:
        self.steps.append((time.monotonic(), f"{method} {path.replace(self._name, '…')}"))
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        content = None if body is None else json.encode(body)
        response = self._admin.request(method, path, content=content, headers=headers)
        if response.status_code == 500 or b'"internal_error"' in response.content:
            raise RuntimeError(f"{method} {path} failed")
        return response


def _in_bodies(items: list[Any]) -> list[list[Any]]:
    return in_bodies(items, [len(json.encode(item)) for item in items])

"""Plain HTTP against a live server, so that these tests do not lean on the SDK."""

import json
import time
import uuid
from contextlib import contextmanager

import httpx

from longarm_simulator.server import ServerProcess


class Api(httpx.Client):
    """Each named method returns the JSON of an answer that must have succeeded."""

    def __init__(self, url, key=None):
        self.url, self.key = url, key
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        super().__init__(base_url=url, headers=headers, timeout=30, verify=False, trust_env=False)

    def ok(self, method, path, body=None):
        response = self.request(method, path, json=body)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def create(self, name=None, **settings):
        name = name or f"test-{uuid.uuid4().hex}"
        defaults = {"arms": ["a", "b"], "learner": {"kind": "uniform"}}
        self.ok("PUT", f"/experiments/{name}", defaults | settings)
        return name

    def change(self, name, **patch):
        return self.ok("PATCH", f"/experiments/{name}", patch)

    def act(self, name, **request):
        return self.ok("POST", "/act", {"experiment": name, **request})

    def act_many(self, name, times, /, **request):
        return self.batch("/act", [{"experiment": name, **request}] * times)

    def feedback(self, decision, **report):
        body = {"decision_id": decision["decision_id"], **report}
        return self.ok("POST", "/feedback", body)["status"]

    def try_feedback(self, decision, **report):
        return self.post("/feedback", json={"decision_id": decision["decision_id"], **report})

    def batch(self, path, requests):
        return self.ok("POST", f"{path}/batch", {"requests": requests})["results"]

    def play(self, name, rounds, outcome, batch=50, **request):
        """`outcome(arm)` gives a report's fields, or None for no report. Returns the decisions."""
        made = []
        for _ in range(rounds // batch):
            decisions = self.act_many(name, batch, **request)
            reports = [
                (decision["decision_id"], outcome(decision["arm"])) for decision in decisions
            ]
            results = self.batch("/feedback", [{"decision_id": i, **r} for i, r in reports if r])
            assert all(result == {"status": "accepted"} for result in results), results
            made += decisions
        return made

    def report(self, name):
        return self.ok("GET", f"/experiments/{name}/report")

    def arms(self, name):
        return {arm["name"]: arm for arm in self.report(name)["arms"]}

    def log(self, name):
        response = self.get(f"/experiments/{name}/decisions").raise_for_status()
        return [json.loads(line) for line in response.content.splitlines()]

    def finish(self, name, job):
        """Wait for a job to end."""

        def ended():
            latest = self.ok("GET", f"/experiments/{name}/jobs/{job['id']}")
            return latest if latest["status"] in ("done", "failed") else None

        return eventually(ended)

    def settle(self, name):
        """Wait until no decision is pending, and give the report."""
        eventually(lambda: self.report(name)["pending"] == 0)
        return self.report(name)


@contextmanager
def serving(database, *options, admin_key=None, clock=None):
    """A server of the test's own, as an `Api` whose `server` is the process."""
    environment = {"LONGARM_ADMIN_KEY": admin_key} if admin_key else {}
    environment |= clock.environment if clock else {}
    with (
        ServerProcess(database, *options, environment=environment) as server,
        Api(server.url, admin_key) as api,
    ):
        api.server, api.database_url = server, database
        api.ok("GET", "/healthz")
        yield api


@contextmanager
def holding(admin, role, *experiments, **more):
    """The same server, with a new key of this role. The role None has no key."""
    request = {"role": role, "experiments": list(experiments) or None, **more}
    with Api(admin.url, role and admin.ok("POST", "/keys", request)["key"]) as api:
        yield api


def eventually(check, seconds=60):
    """The first true value of `check()`. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value


def assert_refused(response, status, code, *words):
    """The answer is this problem document, and its detail holds these words."""
    assert (response.status_code, response.json()["code"]) == (status, code), response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["status"] == status
    for word in words:
        assert word in response.json()["detail"]

"""Plain HTTP against a live server, so that the service's tests do not depend on the SDK."""

import json
import time
import uuid
from contextlib import contextmanager

import httpx

from longarm_simulator.server import ServerProcess
from tests.support.forked_server import ForkedServer


class Api(httpx.Client):
    """The methods added here assert that the request succeeded, and return the response's JSON."""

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
        """Returns the decisions. `outcome(arm)` gives a feedback's fields, or None for none."""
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
        """Wait until no decision is pending, and return the report."""
        eventually(lambda: self.report(name)["pending"] == 0)
        return self.report(name)


@contextmanager
def serving(database, *options, admin_key=None, clock=None, forked=True):
    """Starts a server for this test alone, and yields an `Api` whose `server` is its process.

    With `forked=False` the server is started as users start it, which takes a second or two.
    """
    environment = {"LONGARM_ADMIN_KEY": admin_key} if admin_key else {}
    if forked:
        server = ForkedServer(database, *options, environment=environment, clock=clock)
    else:
        environment |= clock.environment if clock else {}
        server = ServerProcess(database, *options, environment=environment)
    with server, Api(server.url, admin_key) as api:
        api.server, api.database_url, api.clock = server, database, clock
        api.ok("GET", "/healthz")
        yield api


@contextmanager
def holding(admin, role, *experiments, **more):
    """Yields an `Api` for the same server with a new key of this role, or with no key for None."""
    request = {"role": role, "experiments": list(experiments) or None, **more}
    with Api(admin.url, role and admin.ok("POST", "/keys", request)["key"]) as api:
        yield api


def eventually(check, seconds=60):
    """Returns the first true value of `check()`. The limit keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, "the condition was never met"
        time.sleep(0.02)
    return value


def assert_refused(response, status, code, *words):
    """Asserts that the response is this problem document, with these words in its detail."""
    assert (response.status_code, response.json()["code"]) == (status, code), response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["status"] == status
    for word in words:
        assert word in response.json()["detail"]

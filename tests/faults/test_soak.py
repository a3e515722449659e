"""Seeded faults on two replicas and their database, with every feature in use.

`LONGARM_SOAK_FAULTS` says how many, and `LONGARM_TEST_SEED` which.
"""

import os
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import count
from random import Random

import httpx
import pytest

from longarm_client import LocalClient, UnavailableError
from tests.faults.deployment import OnCluster, OnPostgres, OnSqlite
from tests.learners.driving import SEED
from tests.support.api import Api, eventually
from tests.support.cluster import CLUSTER_URL
from tests.support.postgres import Postgres, find_binaries
from tests.support.requirements import require
from tests.support.stored import assert_learner_matches_log

FAULTS = int(os.environ.get("LONGARM_SOAK_FAULTS", "25"))

ARMS = {"arms": list("abcd"), "learner": {"kind": "auto"}}
EXPERIMENTS = {
    "plain": {"segments": ["n"], "holdout": {"arm": "a", "share": 0.2}},
    "shop": {
        "feedback": {"combine": "sum", "window_seconds": 2},
        "sticky_seconds": 86_400,
        "metrics": {"cost": {"better": "lower", "limit": 1}},
    },
    "page": {},
    "local": {},
}


class Application:
    """It repeats each request until it is answered, and keeps its own books."""

    def __init__(self, urls, name):
        self.urls, self.name, self.draw = urls, name, Random(name)
        self.books = Counter()

    def send(self, path, body=None):
        def attempt():
            # Some callers hang up before the answer.
            timeout = self.draw.choice([0.01, 10, 10, 10])
            with suppress(httpx.TransportError):
                url = self.draw.choice(self.urls) + path
                answer = self.http.post(url, json=body, timeout=timeout)
                return answer.status_code != 503 and [answer.raise_for_status().json()]

        return eventually(attempt)[0]

    def run(self, stopping):
        with (
            Api(self.urls[0]) as self.http,
            LocalClient(self.urls[0], experiments=["local"]) as local,
        ):
            eventually(local.ready)
            for number in count():
                if stopping.wait(0.02):
                    break
                getattr(self, self.name)(number, local)
            eventually(lambda: is_flushed(local))

    def act(self, number, **request):
        own = {"experiment": self.name, "request_id": str(number), "context": {"n": number % 3}}
        return self.send("/act", own | request)

    def report(self, decision, number):
        self.send("/feedback", {"decision_id": decision["decision_id"], "reward": number % 7})
        self.books[decision["decision_id"]] += number % 7

    def plain(self, number, _):
        self.report(self.act(number), number)
        if number % 200 == 50:
            self.send("/experiments/plain/rebuild")

    def page(self, number, _):
        for decision in self.act(number, count=3)["ranking"]:
            self.report(decision, number)

    def shop(self, number, _):
        subject = f"visitor-{number // 3}"
        decision = self.act(number, subject=subject)
        order = {"experiment": "shop", "subject": subject, "feedback_id": f"order-{number}"}
        self.send("/feedback", order | {"reward": 5, "metrics": {"cost": 1}})
        refund = {"feedback_id": f"refund-{number}", "adjusts": order["feedback_id"], "reward": -2}
        self.send("/feedback", order | refund)
        self.books[decision["decision_id"]] += 3

    def local(self, number, local):
        decision = local.act("local", context={"n": number % 3})
        local.feedback(decision, reward=number % 7)
        self.books[decision.decision_id] += number % 7


def is_flushed(local):
    with suppress(UnavailableError):
        local.flush()
        return True


@pytest.fixture(params=["sqlite", "postgresql"])
def deployment(request, tmp_path):
    with ExitStack() as stack:
        if request.param == "sqlite":
            deployment = OnSqlite(tmp_path)
        elif CLUSTER_URL:
            deployment = OnCluster(request.getfixturevalue("postgres"), len(EXPERIMENTS))
        else:
            require(find_binaries(), "PostgreSQL")
            deployment = OnPostgres(stack.enter_context(Postgres()))
        yield stack.enter_context(deployment)


@pytest.mark.thorough
def test_nothing_acknowledged_is_lost_and_nothing_counts_twice(deployment):
    draw, stopping = Random(SEED), threading.Event()
    with Api(deployment.urls[0]) as api:
        for name, settings in EXPERIMENTS.items():
            api.create(name, **ARMS, **settings)
        applications = [Application(deployment.urls, name) for name in EXPERIMENTS]
        faults = draw.choices([*deployment.faults], [*deployment.faults.values()], k=FAULTS)
        with ThreadPoolExecutor(len(applications)) as pool:
            running = [pool.submit(one.run, stopping) for one in applications]
            try:
                for fault in faults:
                    time.sleep(draw.uniform(0, 0.2))
                    seconds = 5 if draw.random() < 0.01 else draw.uniform(0, 0.2)
                    getattr(deployment, fault)(draw, seconds)
            finally:
                stopping.set()
            for one in running:
                one.result()

        with Api(deployment.urls[0]) as api:
            for one in applications:
                report, log = api.settle(one.name), api.log(one.name)
                assert {row["decision_id"]: row["reward"] for row in log} == dict(one.books)
                assert report["decisions"] == len(log) > 0
                totals = [arm["mean"] * arm["learned"] for arm in report["arms"] if arm["mean"]]
                assert sum(totals) == pytest.approx(one.books.total())
                assert_learner_matches_log(deployment.database, one.name)
        print(Counter(faults), {one.name: len(one.books) for one in applications})

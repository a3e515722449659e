"""A release's learners still know what they had learned, and its subjects keep their groups."""

import pytest

from longarm_simulator.server import ServerProcess
from tests.compatibility import database
from tests.compatibility.releases import ADMIN_KEY
from tests.support.api import Api, serving
from tests.support.clock import Clock
from tests.support.requirements import require
from tests.support.source import extract, find_commit, importing_from

pytestmark = pytest.mark.thorough

# Thompson sampling's probabilities are themselves estimated from draws.
TOLERANCES = {"uniform": 1e-9, "ftpl": 1e-6, "hvt-ucb": 1e-9, "linucb": 1e-9, "thompson": 0.05}

# `test_stored_data.py` shows that PostgreSQL gives the same log and settings.
ON_SQLITE = pytest.mark.parametrize("database_kind", ["sqlite"])


@pytest.fixture
def reopened(release, database_url, tmp_path):
    database.load(release, database_url)
    clock = Clock(tmp_path, release.facts["stopped_at"])
    with serving(database_url, admin_key=ADMIN_KEY, clock=clock) as api:
        yield api


def first_acts(release):
    """Each learner's kind, request and answer, from before the release gave it a new outcome."""
    taught = set()
    for step in release.read("transcript.json.xz"):
        if (kind := step.get("topic")) not in TOLERANCES or not step["body"]:
            continue
        requests = step["body"].get("requests", [step["body"]])
        if step["path"].startswith("/feedback"):
            taught.add(requests[0]["experiment"])
        elif requests[0]["experiment"] not in taught:
            answers = step["answer"].get("results", [step["answer"]])
            yield from ((kind, *pair) for pair in zip(requests, answers, strict=True))


def assert_same_probabilities(api, acts):
    compared = set()
    for kind, request, then in acts:
        now = api.ok("POST", "/act", request)
        if not (then["holdout"] or now["holdout"]):
            # A linear learner is asked only for its choice, which takes no draw.
            old, new = (one["distribution"] or {one["arm"]: 1} for one in (then, now))
            assert new == pytest.approx(old, abs=TOLERANCES[kind]), request["experiment"]
            compared.add(request["experiment"])
    assert compared == {request["experiment"] for _, request, _ in acts} != set()


def test_each_learner_gives_the_probabilities_that_it_would_have_given(release, reopened):
    assert_same_probabilities(reopened, [*first_acts(release)])

    for then in release.read("transcript.json.xz"):
        if then.get("topic") == "auto's favourites":
            # There are three arms, so a learner that had lost its state would give each a third.
            old = then["answer"]["distribution"]
            new = reopened.ok("POST", "/act", then["body"])["distribution"]
            assert new[max(old, key=old.get)] > 0.6, then["body"]


@ON_SQLITE
def test_a_rebuild_learns_the_same_from_the_log(release, reopened):
    acts = [act for act in first_acts(release) if act[1]["experiment"].endswith(".whole")]
    names = {request["experiment"] for _, request, _ in acts}
    jobs = {name: reopened.ok("POST", f"/experiments/{name}/rebuild") for name in names}
    assert {reopened.finish(name, job)["status"] for name, job in jobs.items()} == {"done"}
    assert_same_probabilities(reopened, acts)


def holdout_groups(api):
    groups = {}
    for experiment in api.ok("GET", "/experiments")["experiments"]:
        if (holdout := experiment["holdout"]) and not experiment["paused_on"]:
            request = {"experiment": experiment["name"]}
            request |= {} if holdout["arm"] else {"baseline": "a"}
            made = api.batch("/act", [request | {"subject": f"new-{at}"} for at in range(40)])
            groups[experiment["name"]] = [decision["holdout"] for decision in made]
    return groups


@ON_SQLITE
def test_every_subject_has_the_group_that_the_release_gives_them(release, reopened, tmp_path):
    require(find_commit(release.facts["commit"]), "the project's git history")
    extract(release.facts["commit"], tmp_path)
    database.load(release, url := f"sqlite:///{tmp_path / 'released.db'}")
    environment = importing_from(tmp_path) | {"LONGARM_ADMIN_KEY": ADMIN_KEY}
    with ServerProcess(url, environment=environment) as server, Api(server.url, ADMIN_KEY) as api:
        then = holdout_groups(api)
    assert {held for group in then.values() for held in group} == {False, True}
    assert holdout_groups(reopened) == then

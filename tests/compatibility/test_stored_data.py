"""What a release has stored opens, whole, today: it gets the answers that the release gave.

`record/questions.py` shows what each topic asks.
"""

from collections import defaultdict

import pytest

from tests.compatibility import database
from tests.compatibility.differences import INFERENCE, ROUNDING, assert_none, differences
from tests.compatibility.releases import ADMIN_KEY, migration_digests
from tests.compatibility.transcript import Player
from tests.support.api import eventually, serving
from tests.support.clock import Clock

pytestmark = pytest.mark.thorough

WORDING = ("title", "detail")
# Today's `auto` decides these for the outcomes that are newer than the stored state.
TREATMENTS = ("clipped", "skipped")

EXACT_TOPICS = ["settings", "jsonl", "csv", "dsjson", "changes", "jobs"]
COMPUTED_TOPICS = [
    "history",
    "keys",
    "request ids",
    "subjects",
    "feedback ids",
    "open decisions",
    "closed decisions",
    "windows",
    "imports",
    "features",
    "other learners",
    "new experiments",
]
LEARNERS = ["uniform", "thompson", "ftpl", "hvt-ucb", "linucb"]


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def steps(request, release, tmp_path_factory):
    """By topic, each request as it was recorded and as it went today. They are played in order."""
    folder = tmp_path_factory.mktemp("released")
    url = f"sqlite:///{folder / 'longarm.db'}"
    if request.param == "postgresql":
        url = request.getfixturevalue("postgres").new_database()
    database.load(release, url)
    clock, by_topic = Clock(folder, release.facts["stopped_at"]), defaultdict(list)
    with serving(url, admin_key=ADMIN_KEY, clock=clock) as api:
        player = Player(api, clock)
        for then in release.read("transcript.json.xz"):
            now = player.play(then)
            if "topic" in then:
                by_topic[then["topic"]].append((then, now))
    return dict(by_topic)


def of_auto(step):
    return step["path"].startswith("/experiments/auto")


def changed(pairs, ignored=(), tolerance=ROUNDING, ignored_of_auto=TREATMENTS):
    for then, now in pairs:
        request = f"{then['method']} {then['path']} {str(then['body'] or '')[:80]}: "
        if then["status"] != now["status"]:
            yield f"{request}was {then['status']}, and is {now['status']}: {now['answer']}"
        else:
            skip = {*WORDING, *then["fresh"], *ignored, *(ignored_of_auto if of_auto(then) else ())}
            yield from differences(then["answer"], now["answer"], request, skip, tolerance)


@pytest.mark.parametrize("topic", EXACT_TOPICS)
def test_what_was_stored_reads_the_same_to_the_last_bit(steps, topic):
    assert_none(changed(steps[topic], tolerance=0))


@pytest.mark.parametrize("topic", COMPUTED_TOPICS)
def test_it_goes_on_as_the_release_did(steps, topic):
    assert_none(changed(steps.get(topic, ()), INFERENCE))  # an early release lacks later topics


def test_reports_have_the_same_counts_and_means(steps):
    assert_none(changed(steps["reports"], INFERENCE))


def test_an_old_experiment_gets_todays_evidence_from_its_log(release, database_url, tmp_path):
    database.load(release, database_url)
    clock = Clock(tmp_path, release.facts["stopped_at"])
    with serving(database_url, admin_key=ADMIN_KEY, clock=clock) as api:
        names = [one["name"] for one in api.ok("GET", "/experiments")["experiments"]]
        eventually(lambda: all("catching_up" not in str(api.report(name)) for name in names))
        assert any(api.report(name)["leader"] for name in names if "pruned" not in name)


@pytest.mark.parametrize("kind", LEARNERS)
def test_a_learner_makes_the_choices_that_it_would_have_made(steps, kind):
    assert_none(changed(steps[kind], INFERENCE))


def test_a_rebuild_learns_the_same_from_the_log(steps):
    assert_none(changed(steps["rebuilds"], INFERENCE))


def test_auto_still_prefers_what_only_its_state_remembers(steps):
    for then, now in steps["auto's favourites"]:
        # Of three arms, so a learner that starts anew gives it a third.
        favourite = max(then["answer"]["distribution"].items(), key=lambda item: item[1])[0]
        assert now["answer"]["distribution"][favourite] > 0.6, then["body"]


def test_no_recorded_topic_goes_unchecked(release):
    recorded = {step["topic"] for step in release.read("transcript.json.xz") if "topic" in step}
    others = {"reports", "rebuilds", "auto", "auto's favourites"}
    assert recorded <= {*EXACT_TOPICS, *COMPUTED_TOPICS, *LEARNERS, *others}


def test_a_released_migration_is_never_edited(release):
    assert_none(differences(release.facts["migrations"], migration_digests()))

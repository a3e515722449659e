"""Today's server opens each release's database, and gives the answers that the release gave.

`record/questions.py` shows what each topic asks.
"""

from collections import defaultdict
from datetime import UTC, datetime

import pytest
from sqlalchemy import text

from tests.compatibility import database
from tests.compatibility.differences import ROUNDING, assert_none, differences
from tests.compatibility.releases import ADMIN_KEY, RELEASED, Release, migration_digests
from tests.compatibility.transcript import Player
from tests.support.api import eventually, serving
from tests.support.clock import Clock
from tests.support.stored import execute

pytestmark = pytest.mark.thorough

WORDING = ("title", "detail", "etag")
"""Wording may change, and an ETag changes whenever a release adds a setting."""
TREATMENTS = ("clipped", "skipped")
"""Today's learner decides these for the outcomes that are newer than its stored state."""
DRAWN = ("arm", "payload", "probability", "distribution", "ranking", "backups")
"""The random fields of a new decision. `test_learned.py` compares their probabilities."""
COUNTS = ("decisions", "learned", "pending", "expired", "voided", "forgotten", "imported")
COUNTS += ("deferred", "dropped", "so_far")

EXACT_TOPICS = ["settings", "jsonl", "csv", "dsjson", "changes", "jobs"]
COMPUTED_TOPICS = [
    "reports",
    "rebuilds",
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
    "outcomes",
    "private context",
    "other learners",
    "new experiments",
]
LEARNERS = ["uniform", "thompson", "ftpl", "hvt-ucb", "linucb", "auto", "auto's favourites"]


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def steps(request, release, tmp_path_factory):
    """Replays the transcript in order. Returns pairs of recorded and new steps, by topic."""
    folder = tmp_path_factory.mktemp("released")
    url = f"sqlite:///{folder / 'longarm.db'}"
    if request.param == "postgresql":
        url = request.getfixturevalue("postgres").new_database()
    database.load(release, url)
    clock, by_topic = Clock(folder, release.facts["stopped_at"]), defaultdict(list)
    stopped_at = datetime.fromtimestamp(release.facts["stopped_at"], UTC).isoformat()
    with serving(url, admin_key=ADMIN_KEY, clock=clock) as api:
        player, drawn_in = Player(api, clock), set()
        for then in release.read("transcript.json.xz"):
            now = player.play(as_upgraded(then))
            if "topic" in then:
                pair = [comparable(step, drawn_in, stopped_at) for step in (then, now)]
                by_topic[then["topic"]].append(pair)
                drawn_in |= {request["experiment"] for request in new_acts(then)}
    return dict(by_topic)


def as_upgraded(step):
    """Changes a recorded request as the changelog's upgrade steps tell programs to."""
    is_rebuild = step.get("path", "").endswith("/rebuild")
    return step | {"body": {"forget": True}} if is_rebuild else step


def new_acts(step):
    if step["path"].startswith("/act") and "decision_id" in step["fresh"]:
        return step["body"].get("requests", [step["body"]])
    return []


def comparable(step, drawn_in, stopped_at):
    """The step, without what a new draw or a better method may change.

    `drawn_in` names the experiments that have made a decision since the release stopped.
    """
    answer, route = step["answer"], step["path"].partition("?")[0].split("/")
    if step["status"] != 200:
        return step
    if requests := new_acts(step):
        answer = list(map(without_draws, requests, answer.get("results", [answer])))
    elif route[-1] == "report":
        answer = only(answer, COUNTS) | ({} if route[2] in drawn_in else means(answer))
    elif route[-1] == "history" and route[2] == "waiting-void":
        answer = only(answer, ("outcomes", "distribution"))  # Voids now leave the traffic too.
    elif route[-1] == "decisions":
        is_whole = route[2] not in drawn_in
        rows = (row for row in answer if is_whole or (row["made_at"] or "") < stopped_at)
        answer = list(map(with_learned_as_a_number, rows))
    return step | {"answer": answer}


def with_learned_as_a_number(row):
    """0.2.0 exported an object, which had the outcome only where that had changed since."""
    if isinstance(row.get("learned"), dict):
        rest, outcome = dict(row["learned"]), row.get("reward", row.get("loss"))
        return row | {"learned": rest.pop("outcome", outcome), "learning": rest}
    if row.get("learned", 0) is None and row["imported"]:
        return row | {"learned": row.get("reward", row.get("loss"))}
    # CSV has the same values as JSON Lines, where they are compared.
    return only(row, [name for name in row if not name.endswith(":learned")])


def without_draws(request, decision):
    drawn = DRAWN if "subject" in request else (*DRAWN, "holdout")
    return {name: value for name, value in decision.items() if name not in drawn}


def means(report):
    arms = [only(arm, ("name", "status", "decisions", "learned", "mean")) for arm in report["arms"]]
    metrics = {name: metric["mean"] for name, metric in report.get("metrics", {}).items()}
    levels = {
        name: [only(level, ("name", "learned", "mean")) for level in factor["levels"]]
        for name, factor in (report.get("factors") or {}).items()
    }
    cells = [
        [cell["context"], cell["share"], [arm["mean"] for arm in cell["arms"]]]
        for cell in report.get("cells") or ()
    ]
    return {"arms": arms, "metrics": metrics, "levels": levels, "cells": cells}


def only(record, names):
    return {name: record[name] for name in names if name in record}


def changed(pairs, tolerance=ROUNDING):
    for then, now in pairs:
        request = f"{then['method']} {then['path']} {str(then['body'] or '')[:80]}: "
        if then["status"] != now["status"]:
            yield f"{request}was {then['status']}, and is {now['status']}: {now['answer']}"
        else:
            ignored = {*WORDING, *TREATMENTS, *then["fresh"]}
            yield from differences(then["answer"], now["answer"], request, ignored, tolerance)


@pytest.mark.parametrize("topic", EXACT_TOPICS)
def test_what_was_stored_reads_the_same_to_the_last_bit(steps, topic):
    assert_none(changed(steps[topic], tolerance=0))


@pytest.mark.parametrize("topic", [*COMPUTED_TOPICS, *LEARNERS])
def test_it_goes_on_as_the_release_did(steps, topic):
    assert_none(changed(steps.get(topic, ())))  # an early release lacks later topics


def test_an_old_experiment_gets_todays_evidence_from_its_log(release, database_url, tmp_path):
    database.load(release, database_url)
    clock = Clock(tmp_path, release.facts["stopped_at"])
    with serving(database_url, admin_key=ADMIN_KEY, clock=clock) as api:
        names = [one["name"] for one in api.ok("GET", "/experiments")["experiments"]]
        eventually(lambda: all("catching_up" not in str(api.report(name)) for name in names))
        assert any(api.report(name)["leader"] for name in names if "pruned" not in name)


def test_the_sums_of_0_2_0_carry_over_where_the_log_is_not_whole(database_url, tmp_path):
    release = Release(RELEASED / "0.2.0")
    database.load(release, database_url)
    own = "experiment_id IN (SELECT id FROM experiments WHERE name = 'sticky')"
    execute(
        database_url,
        text(f"DELETE FROM decisions WHERE {own} AND settled_order BETWEEN 100 AND 120"),
    )
    path, clock = (
        "/experiments/sticky/report?by=country",
        Clock(tmp_path, release.facts["stopped_at"]),
    )
    then = next(
        one["answer"] for one in release.read("transcript.json.xz") if one.get("path") == path
    )
    with serving(database_url, admin_key=ADMIN_KEY, clock=clock) as api:
        now = api.ok("GET", path)

    def figures(report):
        parts = report["segments"]
        return [
            [one["value"], one["decisions"], [arm["mean"] for arm in one["arms"]]] for one in parts
        ]

    assert_none(differences(figures(then), figures(now), tolerance=ROUNDING))
    assert now["lift"]["estimate"] == pytest.approx(then["lift"]["estimate"], rel=0.2)
    assert now["lift"]["high"] == pytest.approx(then["lift"]["high"], rel=0.3)


def test_decisions_that_were_dropped_under_0_2_0_still_count(database_url):
    """The recording of 0.2.0 has no dropped decisions, so the test adds some."""
    database.load(Release(RELEASED / "0.2.0"), database_url)
    notice = """
        INSERT INTO drop_notices SELECT id, generation, 'notice', 7
        FROM experiments JOIN states ON experiment_id = id WHERE name = 'local'
    """
    execute(database_url, text(notice))
    with serving(database_url, admin_key=ADMIN_KEY) as api:
        assert api.report("local")["dropped"] == 7


def test_no_recorded_topic_goes_unchecked(release):
    recorded = {step["topic"] for step in release.read("transcript.json.xz") if "topic" in step}
    assert recorded <= {*EXACT_TOPICS, *COMPUTED_TOPICS, *LEARNERS}


def test_a_released_migration_is_never_edited(release):
    assert_none(differences(release.facts["migrations"], migration_digests()))

"""Segments and goals, through a live server."""

import random

import pytest

from tests.support.api import assert_refused
from tests.support.stored import assert_learner_matches_log

FAVOURITES = {"DE": "a", "US": "b"}


def play_countries(api, name, turns=6):
    draw = random.Random(0)
    for _ in range(turns):
        for country, favourite in FAVOURITES.items():

            def outcome(arm, favourite=favourite):
                return {"reward": draw.gauss(float(arm == favourite), 0.3)}

            api.play(name, 50, outcome, context={"country": country})


def test_the_log_fills_in_new_segments_and_the_learner_is_left_alone(api):
    name = api.create(holdout={"arm": "a", "share": 0.1})
    play_countries(api, name)
    path = f"/experiments/{name}/report"
    assert_refused(api.get(f"{path}?by=country"), 422, "invalid_request", "segments")

    assert api.finish(name, api.change(name, segments=["country", "plan"])["job"])["done"] == 600
    play_countries(api, name, turns=1)

    report = api.ok("GET", f"{path}?by=country")
    assert report["verdict"]["code"] == "depends_on_context"
    assert {one["value"]: one["verdict"]["arm"] for one in report["segments"]} == FAVOURITES
    assert [one["decisions"] for one in report["segments"]] == [350, 350]
    assert [one["value"] for one in api.ok("GET", f"{path}?by=plan")["segments"]] == [None]
    assert_learner_matches_log(api.database_url, name)
    page = api.get(f"/dashboard/{name}").text
    assert "<q><bdi>a</bdi></q> is best" in page
    assert "<q><bdi>b</bdi></q> is best" in page


def test_the_goal_can_be_changed_and_then_the_winner_is_played(api):
    name, draw = api.create(), random.Random(0)
    assert api.change(name, goal="decide")["goal"] == "decide"
    api.play(name, 400, lambda arm: {"reward": draw.gauss(float(arm == "b"), 0.3)})
    assert api.report(name)["verdict"]["arm"] == "b"
    assert api.act(name, distribution=True)["distribution"]["b"] == pytest.approx(0.975)


def test_a_placeholder_subject_gets_a_warning_until_it_is_erased(sqlite_api):
    name = sqlite_api.create()
    sqlite_api.act_many(name, 1000, subject="undefined")
    assert [one["code"] for one in sqlite_api.report(name)["warnings"]] == ["frequent_subject"]
    sqlite_api.ok("POST", f"/experiments/{name}/erase", {"subject": "undefined"})
    assert sqlite_api.report(name)["warnings"] == []


def test_feedback_that_comes_in_batches_is_not_taken_for_silence(sqlite_api):
    name = sqlite_api.create()
    sqlite_api.play(name, 2000, lambda _: {"reward": 1}, batch=1000)
    sqlite_api.act_many(name, 1000)
    assert sqlite_api.report(name)["warnings"] == []

"""Factors: every combination of levels is an arm."""

import pytest
from pydantic import ValidationError

from longarm.common.values import explain
from longarm.experiments.settings import ExperimentSettings
from tests.support.api import assert_refused

PAGE = {"headline": ["plain", "urgent"], "price": {"low": 10, "high": 20, "step": 5}}


def create(api, **settings):
    return api.create(arms=[], factors=PAGE, **settings)


def played(api, name, factor):
    return {answer["payload"][factor] for answer in api.act_many(name, 200)}


def level(name, status):
    return [{"name": name, "status": status}]


def test_a_decision_has_the_levels_of_its_combination_as_its_payload(api):
    answers = api.act_many(create(api), 200)
    assert {answer["arm"]: answer["payload"] for answer in answers} == {
        f"headline={headline},price={price}": {"headline": headline, "price": price}
        for headline in ("plain", "urgent")
        for price in (10, 15, 20)
    }
    assert all(type(answer["payload"]["price"]) is int for answer in answers)


def test_levels_are_added_paused_resumed_and_removed(sqlite_api):
    api, name = sqlite_api, create(sqlite_api)
    wider = {"low": 5, "high": 25, "step": 5}
    changed = api.change(name, factors={"headline": ["kind"], "price": wider})
    assert changed["factors"] == {"headline": ["plain", "urgent", "kind"], "price": wider}
    assert played(api, name, "headline") == {"plain", "urgent", "kind"}

    api.change(name, factors={"price": level(10, "paused"), "headline": level("plain", "paused")})
    assert played(api, name, "price") == {5, 15, 20, 25}
    api.change(name, factors={"price": level(10, "active")})
    assert played(api, name, "price") == {5, 10, 15, 20, 25}
    assert played(api, name, "headline") == {"urgent", "kind"}

    assert len(api.change(name, factors={"headline": level("kind", "removed")})["arms"]) == 10
    changes = api.get(f"/experiments/{name}/changes").text
    assert "Paused the level '10' of 'price'" in changes
    assert "the arm" not in changes


def test_what_was_shown_can_be_sent_back_with_a_level_changed(sqlite_api):
    api, name = sqlite_api, create(sqlite_api)
    for status, expected in (("paused", {"plain"}), ("active", {"plain", "urgent"})):
        shown = api.ok("GET", f"/experiments/{name}")
        shown["factors"]["headline"][1:] = level("urgent", status)
        api.ok("PATCH", f"/experiments/{name}", shown)
        assert played(api, name, "headline") == expected


def test_a_retired_combination_stays_out_when_its_level_is_resumed(sqlite_api):
    api, name, arm = sqlite_api, create(sqlite_api), "headline=urgent,price=20"
    api.change(name, arms=level(arm, "retired"))
    for status in ("paused", "active"):
        api.change(name, factors={"price": level(20, status)})
    arms = {answer["arm"] for answer in api.act_many(name, 200)}
    assert len(arms) == 5
    assert arm not in arms


@pytest.mark.parametrize(
    ("patch", "words"),
    [
        ({"factors": {"image": ["cat"]}}, "no factor 'image'"),
        ({"factors": {"price": {"low": 0, "high": 1e15, "step": 1}}}, "combinations"),
        ({"factors": {"price": list(range(501))}}, "1,002 combinations"),
        ({"factors": {"headline": level("plain", "paused")}}, "at least one active level"),
        ({"arms": ["other"]}, "add a level"),
        ({"arms": level("headline=plain,price=10", "removed")}, "remove a level"),
        ({"arms": level("headline=urgent,price=10", "active")}, "has a paused level"),
        ({"arms": [{"name": "headline=plain,price=10", "payload": 1}]}, "are its levels"),
    ],
)
def test_a_change_that_cannot_be_made_is_refused(sqlite_api, patch, words):
    name = create(sqlite_api)
    sqlite_api.change(name, factors={"headline": level("urgent", "paused")})
    answer = sqlite_api.patch(f"/experiments/{name}", json=patch)
    assert_refused(answer, 422, "invalid_request", words)


@pytest.mark.parametrize(
    ("factors", "words"),
    [
        ({name: list(range(11)) for name in "abc"}, "11 × 11 × 11 levels make 1,331 combinations"),
        ({"x": {"low": 0, "high": 1, "step": 1e-300}}, "combinations"),
        ({"x": {"low": 0, "high": 10, "step": 3}}, "whole number of steps"),
        ({"x": {"low": 2, "high": 1, "step": 1}}, "above"),
        ({"x": {"low": 1, "high": 2, "step": 0}}, "step"),
        ({"x": []}, "at least 1"),
        ({"x": [1, 1.0]}, "more than once"),
        ({"x": ["a", None]}, "a level is"),
        ({"x": ["a\0"]}, "NUL"),
        ({"x": ["a,y=b", "a"], "y": ["c", "b,y=c"]}, "would both be named"),
    ],
)
def test_factors_that_make_no_sense_are_refused(factors, words):
    with pytest.raises(ValidationError) as refusal:
        ExperimentSettings.model_validate({"factors": factors})
    assert words in explain(refusal.value.errors())


def test_a_range_has_the_decimals_that_one_would_write():
    settings = ExperimentSettings(factors={"x": {"low": 0.1, "high": 0.5, "step": 0.1}})
    assert [arm.payload["x"] for arm in settings.arms] == [0.1, 0.2, 0.3, 0.4, 0.5]


def test_long_levels_get_distinct_names_and_survive_storage():
    settings = ExperimentSettings(factors={"a": ["x" * 256], "b": ["y", "z", True]})
    assert len({arm.name for arm in settings.arms}) == 3
    assert ExperimentSettings.model_validate_json(settings.model_dump_json()) == settings

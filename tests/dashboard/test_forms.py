"""Creating and steering experiments with plain forms, as a browser without script sends them."""

from urllib.parse import quote

import pytest

from longarm.dashboard.forms import parsers
from longarm.dashboard.forms.fields import BLANK, LEARNERS, filled, read
from longarm.dashboard.forms.form import Form
from longarm.experiments.settings import ExperimentSettings
from tests.dashboard.reading import errors

USUAL = {
    "arms": "a\r\n\r\n b ",
    "objective": "loss",
    "learner.kind": "thompson",
    "privacy.mechanism": "none",
}
PRIVATE = {"privacy.epsilon": "2", "privacy.low": "0", "privacy.high": "5"}
PRIVATE["privacy.mechanism"] = "one-bit"
CONTEXT = PRIVATE | {
    "learner.kind": "auto",
    "privacy.mechanism": "subset-selection",
    "privacy.context": "age: young, old",
}


def create(api, name, fields):
    return api.post("/dashboard/_new", data={"name": name} | USUAL | fields)


def test_the_form_creates_what_was_filled_in(admin_api, unique_name):
    more = {"holdout.arm": "b", "holdout.share": "0.25", "feedback.window_seconds": "60"}
    response = create(admin_api, unique_name, PRIVATE | more)
    assert response.headers["location"] == f"/dashboard/{unique_name}"
    settings = admin_api.change(unique_name)
    assert [arm["name"] for arm in settings["arms"]] == ["a", "b"]
    assert (settings["objective"], settings["feedback"]["window_seconds"]) == ("loss", 60)
    assert settings["holdout"] == {"arm": "b", "share": 0.25}
    assert settings["privacy"] == {"epsilon": 2, "low": 0, "high": 5, "mechanism": "one-bit"}


@pytest.mark.parametrize("learner", LEARNERS, ids=lambda learner: learner.kind)
def test_every_learner_on_offer_can_be_created(admin_api, unique_name, learner):
    scale = {"learner.scale": "2"} if "scale" in learner.settings else {}
    arms = '{"name": "a", "features": [1, 0]}\n{"name": "b", "features": [0, 1]}'
    create(admin_api, unique_name, {"learner.kind": learner.kind, "arms": arms} | scale)
    assert admin_api.change(unique_name)["learner"]["kind"] == learner.kind


@pytest.mark.parametrize(
    ("fields", "field", "words"),
    [
        ({"name": "my test"}, "name", "letters, digits"),
        ({"arms": "a\na"}, "arms", "more than once"),
        ({"arms": "a\n" + "b" * 257}, "arms", "256 characters"),
        ({"arms": '{"name": "a"'}, "arms", "not JSON"),
        ({"learner.kind": "linucb"}, "learner.kind", "features"),
        ({"objective": "profit"}, "objective", "reward"),
        ({"learner.kind": "oracle"}, "learner.kind", "oracle"),
        ({"learner.kind": "ftpl"}, "learner.scale", "required"),
        ({"learner.kind": "ftpl", "learner.scale": "nan"}, "learner.scale", "a number"),
        ({"learner.scale": "3"}, "learner.scale", "has no setting"),
        ({"holdout.arm": "c", "holdout.share": "0.1"}, "holdout.arm", "no arm named"),
        ({"holdout.arm": "a"}, "holdout.share", "Fill this in"),
        ({"feedback.window_seconds": "soon"}, "feedback.window_seconds", "1 hour"),
        (PRIVATE | {"privacy.low": "9"}, "privacy.low", "below"),
        (PRIVATE | {"feedback.default": "0"}, "feedback.default", "private"),
        (PRIVATE | {"feedback.combine": "sum"}, "feedback.combine", "private"),
        (PRIVATE | {"metrics.0.name": "cost"}, "metrics.0.name", "private"),
        (PRIVATE | {"privacy.mechanism": "none"}, "privacy.mechanism", "Choose a mechanism"),
        ({"privacy.mechanism": ""}, "privacy.mechanism", "Choose one"),
        ({"arms": '["a", "b"]'}, "arms", "line of its own"),
        ({"arms": 'a\n{"name": "b", "max_share": 2}'}, "arms", "Arm 2, max_share"),
        ({"learner.more": '{"horizn": 9}'}, "learner.more", "no setting horizn"),
        ({"learner.more": '{"kind": "auto"}'}, "learner.more", "already set"),
        ({"metrics.1.limit": "3"}, "metrics.1.name", "Name this metric"),
        ({"metrics.0.name": "a b", "metrics.0.limit": "3"}, "metrics.0.limit", "keeps limits"),
        ({"metrics.0.name": "a", "metrics.1.name": "a"}, "metrics.1.name", "Another metric"),
        ({"segments": "a, a"}, "segments", "more than once"),
        ({"holdout.share": "100%"}, "holdout.share", "less than 100%"),
        ({"sticky_seconds": "0.5"}, "sticky_seconds", "at least 1 second"),
        ({"feedback.bounds": "0 to 1e99"}, "feedback.bounds", "at most"),
        (PRIVATE | {"privacy.context": "age: a, b"}, "privacy.context", "Context too"),
        (CONTEXT | {"privacy.context": ""}, "privacy.context", "at least one key"),
        (CONTEXT | {"privacy.context": "age"}, "privacy.context", "young, old"),
        (CONTEXT | {"privacy.context": "age: a, a"}, "privacy.context", "more than once"),
        (CONTEXT | {"holdout.share": "10%"}, "holdout.arm", "cannot go with"),
        (CONTEXT | {"learner.kind": "uniform"}, "learner.kind", "cannot go with"),
        ({"tolerance": "0"}, "tolerance", "greater than 0"),
    ],
)
def test_an_error_stands_beside_its_field(admin_api, unique_name, fields, field, words):
    shown = errors(create(admin_api, unique_name, fields))
    assert list(shown) == [field]
    assert words in shown[field]
    assert admin_api.get(f"/experiments/{unique_name}").status_code == 404


def test_a_name_that_is_taken_is_refused(admin_api):
    assert "already" in errors(create(admin_api, admin_api.create(), {}))["name"]


@pytest.mark.parametrize(
    ("fields", "field", "words"),
    [
        ({"intent": "add-arm", "name": ""}, "name", "Fill this in"),
        ({"intent": "add-arm", "name": "a"}, "name", "already"),
        ({"intent": "add-arm", "name": "c", "payload": "red"}, "payload", "not JSON"),
        ({"intent": "add-arm", "name": "c", "features": "3"}, "features", "list of numbers"),
        ({"intent": "add-arm", "name": "c", "features": "[1]"}, "features", "send 2 numbers"),
        ({"intent": "pause-arm", "arm": "a"}, "arm-a", "resume it first"),
    ],
)
def test_a_refused_change_stands_beside_its_field(admin_api, fields, field, words):
    name = admin_api.create(arms=[{"name": "a", "features": [1, 0]}, "b"], paused_on="a")
    before = admin_api.change(name)
    shown = errors(admin_api.post(f"/dashboard/{name}", data=fields))
    assert list(shown) == [field]
    assert words in shown[field]
    assert admin_api.change(name) == before


@pytest.mark.parametrize("arm", [" padded ", "two\nlines", "50%25", "日本/語"])
def test_an_arm_of_any_name_can_be_paused(admin_api, arm):
    name = admin_api.create(arms=["a", arm])
    token = quote(arm, safe="")
    assert f'name="arm" value="{token}"' in admin_api.get(f"/dashboard/{name}").text
    admin_api.post(f"/dashboard/{name}", data={"intent": "pause-arm", "arm": token})
    assert admin_api.arms(name)[arm]["status"] == "paused"


@pytest.mark.parametrize("body", [b"", b"\xff", b"name=%ff", b"intent=pause-arm&arm=unknown"])
def test_a_form_that_no_page_sends_is_refused(admin_api, body):
    assert admin_api.post(f"/dashboard/{admin_api.create()}", content=body).status_code == 422


EVERYTHING = {
    "arms": [{"name": "a", "features": [1, 0]}],
    "learner": {"kind": "ftpl", "scale": 0.1, "horizon": 5_000, "contamination": 0.07},
    "feedback": {
        "window_seconds": 5_400.5,
        "default": 0,
        "combine": "sum",
        "bounds": [-1e-7, 1e15],
    },
    "metrics": {" two\nlines ": {"better": "lower", "default": 1.5, "bounds": [0, 9]}},
    "exploration_floor": 1e-5,
    "retention_seconds": 1_000 * 86_400,
    "sticky_seconds": 90,
    "tolerance": 1234.5,
    "planned_decisions": 50_000,
    "segments": ["country", "device"],
    "goal": "decide",
    "shadow": True,
    "holdout": {"arm": "a", "share": 0.29},
    "seed": 2**64 - 1,
}


def test_settings_read_back_from_their_fields_as_they_were():
    settings = ExperimentSettings.model_validate(EVERYTHING)
    given = read(Form(filled(settings)))
    assert ExperimentSettings.model_validate(given | {"arms": EVERYTHING["arms"]}) == settings
    assert {*ExperimentSettings.model_fields} - {*given} == {
        "arms",
        "factors",
        "paused_on",
        "privacy",
    }


@pytest.mark.parametrize(
    ("parse", "text", "value"),
    [
        (parsers.number, "0,5", 0.5),
        (parsers.number, "0,125", 0.125),
        (parsers.number, "−1e3", -1000),
        (parsers.share, "7 %", 0.07),
        (parsers.share, "2,5%", 0.025),
        (parsers.seconds, "90", 90),
        (parsers.seconds, "1,5h", 5_400),
        (parsers.seconds, "2 Weeks", 14 * 86_400),
        (parsers.time, "2026-01-31 09:00", "2026-01-31T09:00:00+00:00"),
        (parsers.arms, '"a, b"\n{ "name": "c" }', ["a, b", {"name": "c"}]),
    ],
)
def test_values_are_read_as_people_type_them(parse, text, value):
    assert parse(text) == value


@pytest.mark.parametrize(
    ("parse", "text", "words"),
    [
        (parsers.number, "1,000", "1000 or 1.000"),
        (parsers.number, "10%", "a number"),
        (parsers.number, "1_0", "a number"),
        (parsers.share, "10", "from 0% to 100%"),
        (parsers.seconds, "1 month", "30 days"),
        (parsers.bounds, "5 to 1", "lowest first"),
    ],
)
def test_an_unclear_value_is_not_guessed_at(parse, text, words):
    with pytest.raises(ValueError, match=words):
        parse(text)


@pytest.mark.parametrize("intent", ["void", "erase", "reset", "delete"])
def test_nothing_is_destroyed_without_its_confirmation(admin_api, intent):
    name = admin_api.create()
    admin_api.feedback(admin_api.act(name, subject="u"), reward=1)
    before = admin_api.log(name)
    form = {"intent": intent, "subject": "u", "start": "2000-01-01", "end": "2100-01-01"}
    assert list(errors(admin_api.post(f"/dashboard/{name}/data", data=form))) == [
        f"confirm-{intent}"
    ]
    assert admin_api.log(name) == before


def test_factors_are_typed_in_and_their_levels_are_steered(admin_api, unique_name):
    typed = BLANK | {"name": unique_name, "factors": "title: a b, 007\r\nprice: 1 to 2"}
    assert "a step" in errors(admin_api.post("/dashboard/_new", data=typed))["factors"]
    admin_api.post("/dashboard/_new", data=typed | {"factors": typed["factors"] + " by 0.5"})
    page = f"/dashboard/{unique_name}"
    admin_api.post(page, data={"intent": "add-level", "factor": "price", "new_level": "3"})
    pause = {"intent": "pause-level", "of_factor": "title"}
    admin_api.post(page, data=pause | {"level": "a%20b"})
    assert "active level" in errors(admin_api.post(page, data=pause | {"level": "007"}))["levels"]
    assert admin_api.change(unique_name)["factors"] == {
        "title": [{"name": "a b", "status": "paused"}, "007"],
        "price": [1, 1.5, 2, 3],
    }

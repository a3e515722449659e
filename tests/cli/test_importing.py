import json
from pathlib import Path

import pytest


def importing(name, content, options="", encoding="utf-8"):
    Path("past.csv").write_text(content, encoding)
    return f"import past.csv --experiment {name} --arm arm --reward paid {options}"


def test_a_file_as_a_spreadsheet_saves_it_is_imported_once(longarm, sqlite_api, name):
    content = "Sales\n\nArm;Paid;P;Land\na;1,5;0,25;Österreich\n\nb;4;0,75;\na;2,5;0,25;7\n"
    command = importing(name, content, "--probability p --context land", "utf-16")
    assert "Imported 3 rows" in longarm(command)
    report = sqlite_api.report(name)

    assert [(arm["learned"], arm["mean"]) for arm in report["arms"]] == [(2, 2), (1, 4)]
    assert [(row["probability"], row["context"]) for row in sqlite_api.log(name)] == [
        (0.25, {"land": "Österreich"}),
        (0.75, None),
        (0.25, {"land": 7}),
    ]
    assert "already imported" in longarm(command)
    assert sqlite_api.report(name) == report


def test_an_export_can_be_imported_with_its_context(longarm, sqlite_api, name):
    context = {"user": {"plan": "pro"}, "tags": ["x"]}
    sqlite_api.play(name, 50, lambda arm: {"reward": 3}, context=context)
    longarm(f"export {name} --output log.jsonl")
    copy = sqlite_api.create()
    longarm(f"import log.jsonl --experiment {copy} --arm arm --reward reward --context context")
    assert [row["context"] for row in sqlite_api.log(copy)] == [context] * 50


@pytest.mark.parametrize("step", [1, -1], ids=["ascending", "descending"])
def test_auto_learns_from_a_file_that_is_sorted_by_arm_and_outcome(longarm, sqlite_api, step):
    name = sqlite_api.create(learner={"kind": "auto"})
    rows = ["a,0"] * 980 + ["a,1"] * 20 + ["b,0"] * 800 + ["b,1"] * 200
    longarm(importing(name, "\n".join(["arm,paid", *rows[::step]])))
    assert sqlite_api.act(name, distribution=True)["distribution"]["b"] > 0.9


def test_wide_rows_are_sent_in_bodies_that_fit(longarm, sqlite_api, name):
    row = json.dumps({"arm": "a", "paid": 1, "note": "é" * 50_000}, ensure_ascii=False)
    assert longarm.json(importing(name, f"{row}\n" * 8, "--context note")) == {"imported": 8}
    assert sqlite_api.report(name)["imported"] == 8


@pytest.mark.parametrize(
    ("row", "place"),
    [
        ("a,lots,0.5,", "'paid': 'lots' is not a number"),
        ("a,1e99,0.5,", "'paid': it may be at most"),
        ("a,11,0.5,", "'paid': outside feedback.bounds"),
        ("z,1,0.5,", "'arm': the experiment has no 'z'"),
        pytest.param(f"{'z' * 300},1,0.5,", "'arm': String should have at most", id="long arm"),
        ("a,1,0,", "'p': 0 is not above 0"),
        ("a,1,0.5,1e99", "'note': numbers must be finite"),
    ],
)
def test_a_bad_value_after_the_first_batch_imports_nothing(longarm, sqlite_api, row, place):
    name = sqlite_api.create(feedback={"bounds": [0, 10]})
    content = "arm,paid,p,note\n" + "a,1,0.5,\n" * 1_100 + row
    refusal = longarm.refusal(importing(name, content, "--probability p --context note"))
    assert f"past.csv, row 1102, column {place}" in refusal
    assert sqlite_api.report(name)["learned"] == 0


def test_a_file_that_failed_can_be_imported_once_the_cause_is_gone(longarm, sqlite_api, name):
    command = importing(name, "arm,paid\na,1\nc,2\n")
    longarm.refusal(command)
    sqlite_api.change(name, arms=["c"])
    assert longarm.json(command) == {"imported": 2}


@pytest.mark.parametrize(
    ("settings", "options", "cause"),
    [
        ({"objective": "loss"}, "", "so give --loss"),
        ({}, "--loss paid", "one of --reward and --loss"),
        ({}, "--context plan", "no column 'plan'"),
        ({"learner": {"kind": "ftpl", "scale": 1}}, "", "see --probability"),
        ({"privacy": {"epsilon": 1, "low": 0, "high": 1}}, "", "private experiment"),
    ],
)
def test_an_import_that_does_not_suit(longarm, sqlite_api, settings, options, cause):
    command = importing(sqlite_api.create(**settings), "arm,paid\na,1\n", options)
    assert cause in longarm.refusal(command)

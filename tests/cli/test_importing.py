import json
from pathlib import Path

import pytest


def importing(name, content, options="", encoding="utf-8"):
    Path("past.csv").write_text(content, encoding)
    return f"import past.csv --experiment {name} --arm arm --reward paid {options}"


def test_a_file_as_a_spreadsheet_saves_it_is_imported_once(longarm, sqlite_api, name):
    content = "Sales\n\nArm;Paid;P;Land\na;1,5;0,25;Österreich\n\nb;4;0,75;\na;2,5;0,25;7\n"
    command = importing(name, content, "--probability p --context land", "utf-16")
    _, said, notes = longarm.run(command)
    assert "Imported 3 rows" in said
    assert "column 'land' was read as text, since row 4 has 'Österreich'" in notes
    report = sqlite_api.report(name)

    assert [(arm["learned"], arm["mean"]) for arm in report["arms"]] == [(2, 2), (1, 4)]
    assert [(row["probability"], row["context"]) for row in sqlite_api.log(name)] == [
        (0.25, {"land": "Österreich"}),
        (0.75, None),
        (0.25, {"land": "7"}),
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


def test_rows_of_totals_count_as_their_trials(longarm, sqlite_api):
    name = sqlite_api.create(learner={"kind": "auto"})
    longarm(importing(name, "arm,shown,paid\na,3000,60\nb,400,40\n", "--trials shown"))
    arms = sqlite_api.report(name)["arms"]
    assert [(arm["learned"], arm["mean"]) for arm in arms] == [(3000, 0.02), (400, 0.1)]
    assert sqlite_api.act(name, distribution=True)["distribution"]["b"] > 0.9


def test_empty_outcomes_are_left_out_only_when_asked(longarm, name):
    command = importing(name, "arm,paid\na,$1892\nb,\n")
    assert "row 3, column 'paid': it is empty; to leave out" in longarm.refusal(command)
    _, said, notes = longarm.run(f"{command} --skip-empty")
    assert ("Imported 1 row " in said, "left out 1 row with no outcome" in notes) == (True, True)


def test_a_wrong_guess_at_the_encoding_is_named_with_the_error_that_it_causes(longarm, sqlite_api):
    name = sqlite_api.create(arms=["Łódź", "sum"])
    command = importing(name, "arm,paid\nŁódź,1\nsum,2\n", encoding="cp1250")
    assert "read as Windows-1252; if that is wrong, give --encoding" in longarm.refusal(command)
    assert longarm.json(f"{command} --encoding cp1250") == {"imported": 2}


def test_an_experiment_without_arms_takes_those_of_the_file(longarm, sqlite_api):
    name = sqlite_api.create(arms=[], learner={"kind": "auto"})
    longarm(importing(name, "arm,paid\n" + "x,0\ny,1\n" * 100))
    assert {a: one["mean"] for a, one in sqlite_api.arms(name).items()} == {"x": 0, "y": 1}
    assert sqlite_api.act(name, arms=["x", "y"], distribution=True)["distribution"]["y"] > 0.9


def personalizer_line(weather, played):
    actions = [
        {"_tag": drink, "i": {"constant": 1, "id": drink}, "j": [{"served": served}]}
        for drink, served in [("tea", "hot"), ("soda", "cold")]
    ]
    return {
        "_label_cost": -float((played == 0) == (weather == "snow")),
        "_label_probability": 0.25 + played / 2,
        "_labelIndex": played,
        "a": [played + 1, 2 - played],
        "c": {"FromUrl": [{"weather": weather}, {"_id": 7}], "_multi": actions},
        "p": [0.25 + played / 2, 0.75 - played / 2],
    }


def test_a_personalizer_log_starts_a_loop_warm(longarm, sqlite_api):
    name = sqlite_api.create(arms=[], learner={"kind": "auto"})
    lines = [personalizer_line(weather, arm) for weather in ("snow", "sun") for arm in (0, 1)] * 100
    lines += [{"RewardValue": 1, "EventId": "e"}, lines[0] | {"_skipLearn": True}]
    Path("log.json").write_text("\n".join(map(json.dumps, lines)))

    left_out = {"not a decision": 1, "not to be learned": 1}
    _, said, notes = longarm.run("import log.json --json --experiment", name)
    assert json.loads(said) == {"imported": 400, "left_out": left_out}
    assert notes == "log.json: left out '_id', since its name begins with _.\n"
    row = sqlite_api.log(name)[1]
    assert (row["arm"], row["probabilities"]) == ("soda", [0.25, 0.75])
    assert row["arms"][0] == {"name": "tea", "features": {"served": "hot"}}
    for weather, best in [("snow", "tea"), ("sun", "soda")]:
        asked = {"arms": row["arms"], "context": {"weather": weather}, "distribution": True}
        assert sqlite_api.act(name, **asked)["distribution"][best] > 0.9


def test_slots_of_vowpal_wabbit_become_positions_and_its_actions_numbers(longarm, sqlite_api, name):
    slots = [{"_label_cost": -1, "_a": [2, 0, 1], "_p": [0.8, 0.1, 0.1]}]
    slots.append({"_label_cost": 0, "_a": [0, 1], "_p": [0.5, 0.5]})
    line = {
        "c": {"User": {"id": 1}, "_multi": [{"A": {"n": n}} for n in "xyz"]},
        "_outcomes": slots,
    }
    Path("log.json").write_text(json.dumps(line))
    longarm("import log.json --experiment", name)
    found = [(row["arm"], row["position"], row["reward"]) for row in sqlite_api.log(name)]
    assert found == [("3", 1, 1), ("1", 2, 0)]

    Path("log.json").write_text(json.dumps(line | {"c": {"_multi": []}}))
    assert "row 1: it is not DSJSON" in longarm.refusal("import log.json --experiment", name)


@pytest.mark.parametrize("ending", ["jsonl", "csv", "parquet", "dsjson"])
def test_an_import_of_an_export_teaches_what_the_learner_got(longarm, sqlite_api, name, ending):
    sqlite_api.feedback(decision := sqlite_api.act(name), reward=30, feedback_id="order")
    sqlite_api.feedback(decision, reward=-10, adjusts="order")
    longarm(f"export {name} --output log.{ending}")
    longarm(f"import log.{ending} --experiment", copy := sqlite_api.create())
    [row], [original] = sqlite_api.log(copy), sqlite_api.log(name)
    assert (row["reward"], row["learned"], row["learning"]) == (20, 30, original["learning"])


@pytest.mark.parametrize("ending", ["jsonl", "csv", "parquet", "dsjson"])
def test_sample_rates_go_from_a_table_to_an_export_and_an_import(longarm, sqlite_api, ending):
    name, copy = (sqlite_api.create(arms=["a"], metrics={"tone": {}}) for _ in range(2))
    failed, judged = sqlite_api.act_many(name, 2)
    sqlite_api.feedback(failed, reward=0)
    Path("judged.csv").write_text(f"id,good,tone\n{judged['decision_id']},1,3\n")
    columns = "--decision id --reward good --metric tone=tone"
    longarm(f"feedback judged.csv {columns} --sample-rate 0.25 --experiment", name)
    longarm(f"export {name} --output log.{ending}")
    longarm(f"import log.{ending} --experiment", copy)
    assert sqlite_api.arms(copy)["a"]["mean"] == 0.8
    assert sqlite_api.log(copy)[1]["metric_sample_rates"] == {"tone": 0.25}


def test_an_export_of_0_2_0_has_an_object_for_learned(longarm, sqlite_api, name):
    sqlite_api.feedback(sqlite_api.act(name), reward=20)
    [row] = sqlite_api.log(name)
    del row["learning"]
    Path("log.jsonl").write_text(json.dumps(row | {"learned": {"outcome": 30, "pending": 2}}))
    longarm("import log.jsonl --experiment", copy := sqlite_api.create())
    [row] = sqlite_api.log(copy)
    assert (row["reward"], row["learned"], row["learning"]) == (20, 30, {"pending": 2})


@pytest.mark.parametrize("label", ["Total: Campaigns", "Alle Kampagnen"])
def test_an_ad_reports_row_of_totals_is_not_taken_for_an_arm(longarm, sqlite_api, label):
    name = sqlite_api.create(arms=[])
    content = f"arm,status,shown,paid\nx,on,100,4\ny,on,200,9\n{label}, --, 300, 13\n"
    refusal = longarm.refusal(importing(name, content, "--trials shown"))
    assert f"row 4: {label!r} looks like a row of totals" in refusal
    assert sqlite_api.report(name)["learned"] == 0


def test_a_probability_may_be_a_fraction_and_a_context_may_hold_long_ids(longarm, sqlite_api, name):
    row = json.dumps({"arm": "a", "paid": 1, "shop": 2**63 - 1})
    longarm(importing(name, row, "--probability 1/3 --context shop"))
    [row] = sqlite_api.log(name)
    assert (row["probability"], row["context"]) == (1 / 3, {"shop": str(2**63 - 1)})


def importing_dsjson(name, line):
    Path("log.json").write_text(json.dumps(line))
    return f"import log.json --experiment {name}"


@pytest.mark.parametrize(
    ("tags", "labels"),
    [
        ("ab", {"a": [1, 0], "p": [0.75, 0.25]}),
        ("ab", {"a": [1, 0], "p": [0.75, 0.25], "_labelIndex": 1}),
        ("ab", {"a": [2, 1, 2], "p": [0.5, 0.25, 0.25]}),
        ("abb", {"a": [3, 1, 2], "p": [0.5, 0.25, 0.25], "_labelIndex": 2}),
    ],
)
def test_dsjson_may_count_from_zero_or_list_an_action_twice(
    longarm, sqlite_api, name, tags, labels
):
    line = {"_label_cost": -1, "c": {"_multi": [{"_tag": tag} for tag in tags]}} | labels
    longarm(importing_dsjson(name, line))
    [row] = sqlite_api.log(name)
    assert (row["arm"], row["probability"], row["probabilities"]) == ("b", 0.75, [0.25, 0.75])


def test_dsjson_from_apprentice_mode_is_refused(longarm, name):
    line = personalizer_line("snow", 1)
    refusal = longarm.refusal(importing_dsjson(name, line | {"_original_label_cost": -1}))
    assert "row 1: it is from Apprentice mode" in refusal
    assert longarm.run(importing_dsjson(name, line | {"_original_label_cost": 0}))[0] == 0


def test_what_dsjson_holds_and_is_not_used_is_named(longarm, name):
    shared = {"_text": "hello", "_multi": [{"_tag": "a"}], "_slots": [{"sj": [{"size": 1}]}]}
    line = {"c": shared, "_outcomes": [{"_label_cost": 0, "_a": [0], "_p": [1]}], "pdrop": 0.5}
    status, _, notes = longarm.run(importing_dsjson(name, line))
    assert (status, [word in notes for word in ("_text", "sj", "pdrop")]) == (0, [True] * 3)

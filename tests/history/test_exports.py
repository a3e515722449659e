import csv
import io
import json

import pytest

FORMULAS = ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1", "\r=1", "  =1", "＝1"]


def export(api, name, format_):
    response = api.get(f"/experiments/{name}/decisions", params={"format": format_})
    return response.raise_for_status().text


def csv_rows(api, name):
    return list(csv.DictReader(io.StringIO(export(api, name, "csv"), newline="")))


def dsjson_lines(api, name):
    return [json.loads(line) for line in export(api, name, "dsjson").splitlines()]


def test_csv_and_json_lines_hold_the_same_log(api):
    name = api.create(objective="loss")
    context = {"note": 'a "quote", a comma,\nand a line'}
    api.feedback(api.act(name, context=context, subject="zoë"), loss=-2.5)
    api.act_many(name, 300)

    rows, entries = csv_rows(api, name), api.log(name)
    assert [row["decision_id"] for row in rows] == [entry["decision_id"] for entry in entries]
    assert len(rows) == 301
    assert list(rows[0]) == list(entries[0])
    assert (rows[0]["loss"], rows[0]["subject"], rows[1]["loss"]) == ("-2.5", "zoë", "")
    assert json.loads(rows[0]["context"]) == entries[0]["context"] == context


@pytest.mark.parametrize("text", FORMULAS)
def test_users_text_never_becomes_a_formula(sqlite_api, text):
    name = sqlite_api.create(arms=[text])
    sqlite_api.act(name, subject=text, request_id=text, context={text: text})
    [row] = csv_rows(sqlite_api, name)
    assert row["arm"] == row["subject"] == row["request_id"] == f"'{text}"
    assert not any(cell.lstrip().startswith(tuple("=+-@＝")) for cell in row.values())
    assert sqlite_api.log(name)[0]["arm"] == text


@pytest.mark.parametrize(("objective", "cost"), [("reward", -3), ("loss", 3)])
def test_dsjson_labels_point_at_the_chosen_arm(sqlite_api, objective, cost):
    name = sqlite_api.create(arms=["a", "b", "c"], objective=objective, seed=1)
    decisions = sqlite_api.play(name, 20, lambda arm: {objective: 3}, batch=20)

    for decision, line in zip(decisions, dsjson_lines(sqlite_api, name), strict=True):
        assert line["c"]["_multi"][line["_labelIndex"]]["_tag"] == decision["arm"]
        assert line["a"][0] == line["_label_Action"] == line["_labelIndex"] + 1
        assert sorted(line["a"]) == [1, 2, 3]
        assert line["p"][0] == line["_label_probability"] == decision["probability"]
        assert line["_label_cost"] == cost
        assert list(line).index("_labelIndex") < list(line).index("c")


def test_dsjson_leaves_out_the_holdout_and_the_unsettled(sqlite_api):
    name = sqlite_api.create(holdout={"arm": "a", "share": 0.5}, seed=1)
    decisions = sqlite_api.play(name, 50, lambda arm: {"reward": 1})
    sqlite_api.act_many(name, 10)
    own = [decision["decision_id"] for decision in decisions if not decision["holdout"]]
    assert 0 < len(own) < 50
    assert [line["EventId"] for line in dsjson_lines(sqlite_api, name)] == own


def test_a_context_gives_vowpal_wabbit_no_instructions(sqlite_api):
    name = sqlite_api.create()
    context = {"_label": 1, "gone": None, "tags": ["x", "_multi", None], "at": [1, 2.5]}
    sqlite_api.feedback(sqlite_api.act(name, context=context), reward=1)
    [line] = dsjson_lines(sqlite_api, name)
    plain = {"-_label": 1, "tags": {"x": True, "-_multi": True}, "at": [1, 2.5]}
    assert line["c"]["context"] == plain


def test_learned_is_the_outcome_before_any_late_report(sqlite_api):
    name = sqlite_api.create()
    refunded, plain, _ = sqlite_api.act_many(name, 3)
    sqlite_api.feedback(refunded, reward=30, feedback_id="order")
    sqlite_api.feedback(refunded, reward=-10, adjusts="order")
    sqlite_api.feedback(plain, reward=0)
    found = [(row["reward"], row["learned"]) for row in sqlite_api.log(name)]
    assert found == [(20, 30), (0, 0), (None, None)]

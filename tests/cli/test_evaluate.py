from pathlib import Path
from random import Random

import pytest

from tests.support.seeds import shifted

FILE = "evaluate log.csv --arm arm --loss seconds --probability p"


def test_a_file_is_weighted_by_its_probabilities(longarm):
    """Most of a's rounds are the easy ones, so its plain mean of 1.8 flatters it."""
    easy, hard = "a,1,0.8\n" * 4 + "b,2,0.2\n", "a,5,0.2\n" + "b,2,0.8\n" * 4
    Path("log.csv").write_text("arm,seconds,p\n" + (easy + hard) * 40)

    found = longarm.json(FILE)
    for estimator in ("plain", "self_normalised"):
        assert [arm[estimator]["estimate"] for arm in found["arms"]] == pytest.approx([3, 2])
    assert "Mean loss as played: 1.9, over 400 rounds" in longarm(FILE)


def test_only_the_learners_own_settled_choices_are_used(longarm, sqlite_api):
    arms = ["a", {"name": "b", "features": [1]}]
    name = sqlite_api.create(seed=shifted(1), arms=arms, holdout={"arm": "a", "share": 0.2})
    sqlite_api.play(name, 50, lambda arm: {"reward": 1000})
    longarm(f"experiments void {name} --yes --start 2000-01-01T00:00Z --end 3000-01-01T00:00Z")
    Path("past.csv").write_text("arm,paid\na,1000\n")
    longarm(f"import past.csv --experiment {name} --arm arm --reward paid")
    context = {"text": "one\u2028line"}
    sqlite_api.play(name, 200, lambda arm: {"reward": {"a": 1, "b": 2}[arm]}, context=context)
    sqlite_api.act_many(name, 10)

    found = longarm.json("evaluate", name)
    assert [arm["self_normalised"]["estimate"] for arm in found["arms"]] == [1, 2]
    assert set(found["left_out"]) == {"holdout", "voided", "imported", "pending"}
    assert found["rounds"] + sum(found["left_out"].values()) == 261
    assert found["limits"] == []


def test_a_deterministic_learners_log_cannot_answer(longarm, sqlite_api):
    arms = [{"name": "a", "features": [1, 0]}, {"name": "b", "features": [0, 1]}]
    name = sqlite_api.create(seed=shifted(1), arms=arms, learner={"kind": "linucb"})
    sqlite_api.play(name, 100, lambda arm: {"reward": {"a": 1, "b": 2}[arm]}, batch=5)
    assert "This log cannot answer" in longarm("evaluate", name)


def test_an_empty_log_cannot_answer(longarm, name):
    assert "This log cannot answer" in longarm("evaluate", name)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("evaluate log.csv", "give --arm"),
        ("evaluate log.csv --arm arm --loss seconds", "give --probability"),
        (f"{FILE} --learner wise", "learners[0]"),
        (f"{FILE} --trials p --probability 2", "2 is not above 0"),
        (FILE, "row 2, column 'p': 50 is not above 0 and at most 1"),
    ],
)
def test_a_file_that_cannot_be_evaluated(longarm, command, cause):
    Path("log.csv").write_text("arm,seconds,p\na,1,50\n")
    assert cause in longarm.refusal(command)


def write_log(rows=1_500, order=None):
    """Arm a takes 1 second in the north and 3 in the south, and arm b the other way round."""
    draw, lines = Random(shifted()), []
    for _ in range(rows):
        region, arm = draw.choice(["north", "south"]), draw.choices("ab", [0.7, 0.3])[0]
        best = "a" if region == "north" else "b"
        seconds = draw.gauss(1 if arm == best else 3, 0.5)
        lines.append(f"{arm},{seconds},{0.7 if arm == 'a' else 0.3},{region},{best},c")
    lines.sort(key=order or bool)
    Path("log.csv").write_text("\n".join(["arm,seconds,p,region,mine,new", *lines]))


def covers(interval, truth):
    return interval["low"] < truth < interval["high"]


def codes(found):
    return [limit["code"] for limit in found["limits"]]


@pytest.mark.thorough
@pytest.mark.statistical
def test_learners_and_rules_are_scored_on_a_file(longarm):
    """Each interval misses on under 2.5% of seeds."""
    write_log()
    command = f"{FILE} --context region --learner auto --learner uniform --choice mine --choice new"
    found = longarm.json(command)
    auto, uniform, rule, unseen = found["policies"]
    assert auto["estimate"]["high"] < 1.3
    assert covers(uniform["estimate"], 2)
    assert covers(rule["estimate"], 1)
    assert covers(rule["difference"], 1 - found["mean"])
    assert (unseen["estimate"], codes(found)) == (None, ["little_overlap"])


@pytest.mark.thorough
@pytest.mark.statistical
@pytest.mark.parametrize("column", [0, 1], ids=["by arm", "by outcome"])
def test_a_sorted_file_still_scores_a_rule_but_no_learner(longarm, column):
    write_log(order=lambda line: float(line.split(",")[1]) if column else line[0])
    found = longarm.json(f"{FILE} --learner uniform --choice mine")
    assert (found["policies"][0]["estimate"], codes(found)) == (None, ["not_in_order"])
    assert covers(found["policies"][1]["estimate"], 1)


def test_a_number_stands_for_every_probability_and_a_row_for_its_trials(longarm):
    Path("log.csv").write_text("arm,shown,clicks\nplain,1000,100\nPLAIN,1000,50\n")
    found = longarm.json(
        "evaluate log.csv --arm arm --reward clicks --trials shown --probability 0.5"
    )
    assert [arm["plain"]["estimate"] for arm in found["arms"]] == pytest.approx([0.05, 0.1])
    assert codes(found) == ["similar_arms"]


@pytest.mark.thorough
def test_an_experiment_and_its_export_give_one_answer_and_nothing_changes(
    longarm, sqlite_api, name
):
    draw = Random(shifted())
    outcome = lambda arm: {"reward": draw.gauss(arm == "b", 1)}  # noqa: E731
    sqlite_api.play(name, 600, outcome, context={"mine": "b"})
    sqlite_api.act(name)
    before = sqlite_api.report(name), sqlite_api.ok("GET", f"/experiments/{name}/changes")
    longarm(f"export {name} --output log.parquet")

    found = longarm.json(f"evaluate {name} --learner auto")
    assert found == longarm.json("evaluate log.parquet --learner auto")
    assert found["policies"][0]["difference"]["low"] > 0
    assert "the rule 'mine'" in longarm(f"evaluate {name} --choice mine")
    assert "features" in longarm.refusal(f"evaluate {name} --learner linucb")
    assert before == (sqlite_api.report(name), sqlite_api.ok("GET", f"/experiments/{name}/changes"))

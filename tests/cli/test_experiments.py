import io

import pytest

from tests.support.api import eventually
from tests.support.stored import pass_time

LOUD = "[red]:smile:\x1b[2J[/x]"


def test_create_show_and_list(longarm, unique_name):
    create = f"experiments create {unique_name} --arm a --arm b learner.kind=uniform"
    create += " objective=loss holdout.arm=a holdout.share=0.1 feedback.bounds=[0,9]"
    made = longarm.json(create)

    assert made["holdout"] == {"arm": "a", "share": 0.1}
    assert made["feedback"]["bounds"] == [0, 9]
    assert longarm.json(create) == longarm.json("experiments show", unique_name) == made
    assert made in longarm.json("experiments list")
    shown = longarm("experiments show", unique_name)
    assert ["holdout.share", "0.1"] in map(str.split, shown.splitlines())
    listed = [line.split()[:4] for line in longarm("experiments list").splitlines()]
    assert [unique_name, "loss", "uniform", "running"] in listed


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("feedback", "is not a setting"),
        ("feedback=1 feedback.default=0", "set twice"),
        ("feedback.bounds=[0,", "not valid JSON"),
        ("feedback.default=NaN", "feedback"),
        ("feedback.windw=3", "feedback.windw: unknown field"),
        ("name=other", "name: it is the first argument"),
        ("objective=loss", "never changes"),
    ],
)
def test_a_bad_setting(longarm, name, settings, cause):
    assert cause in longarm.refusal(f"experiments set {name} {settings}")


def test_a_learner_is_changed_whole_or_in_part(longarm, name):
    longarm(f"experiments set {name} learner.kind=ftpl learner.scale=2")
    learner = longarm.json(f"experiments set {name} learner.horizon=500")["learner"]
    assert (learner["kind"], learner["scale"], learner["horizon"]) == ("ftpl", 2, 500)


def test_arms_come_and_go(longarm, sqlite_api, name):
    def played():
        return {decision["arm"] for decision in sqlite_api.act_many(name, 40)}

    added = longarm.json(f"experiments arm add {name} c payload.colour=red")["arms"][-1]
    assert added["payload"] == {"colour": "red"}
    longarm(f"experiments arm pause {name} a")
    longarm(f"experiments arm retire {name} b")
    assert played() == {"c"}
    longarm(f"experiments arm resume {name} a")
    longarm(f"experiments pause {name} --on a")
    assert played() == {"a"}
    longarm(f"experiments resume {name}")
    assert played() == {"a", "c"}

    assert "no arm 'z'" in longarm.refusal(f"experiments arm pause {name} z")
    assert "it is retired" in longarm.refusal(f"experiments arm add {name} b")
    changes = [change["summary"] for change in longarm.json("experiments changes", name)]
    assert changes[:3] == ["Created", "Added the arm 'c'", "Paused the arm 'a'"]


def test_the_record_of_changes_is_read_past_its_first_page(longarm, sqlite_api, name):
    sqlite_api.change(name, arms=[f"arm-{number}" for number in range(150)])
    assert longarm("experiments changes", name).count("Added the arm") == 150


@pytest.mark.parametrize("command", ["experiments show", "experiments changes", "report"])
def test_users_text_stays_text(longarm, sqlite_api, name, command):
    sqlite_api.change(name, arms=[LOUD])
    assert r"[red]:smile:\x1b[2J[/x]" in longarm(command, name)


@pytest.mark.parametrize(
    "command",
    [
        "reset",
        "delete",
        "erase --subject someone",
        "void --start 2000-01-01T00:00:00Z --end 3000-01-01T00:00:00Z",
    ],
)
def test_nothing_is_destroyed_unasked(longarm, sqlite_api, name, command):
    sqlite_api.feedback(sqlite_api.act(name, subject="someone"), reward=1)
    log = sqlite_api.log(name)
    assert "give --yes" in longarm.refusal(f"experiments {command} {name}")
    assert sqlite_api.log(name) == log

    longarm(f"experiments {command} {name} --yes")
    gone = sqlite_api.get(f"/experiments/{name}").status_code == 404
    assert gone if command == "delete" else sqlite_api.log(name) != log


@pytest.mark.parametrize(("typed", "status", "found"), [("y\n", 0, 404), ("\n", 130, 200)])
def test_a_terminal_is_asked(longarm, sqlite_api, name, monkeypatch, typed, status, found):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr("sys.stdin", Terminal(typed))
    assert longarm.run("experiments delete", name)[0] == status
    assert sqlite_api.get(f"/experiments/{name}").status_code == found


@pytest.mark.thorough
def test_a_rebuild_is_waited_for_and_refused_only_if_it_would_forget(longarm, own_api):
    name = own_api.create(feedback={"window_seconds": 100})
    own_api.play(name, 100, lambda arm: {"reward": 1})
    job = longarm.json("experiments rebuild", name)
    assert (job["status"], job["done"]) == ("done", 100)
    own_api.change(name, retention_seconds=100)
    pass_time(own_api, 1_000)
    eventually(lambda: not own_api.log(name))
    assert "has deleted 100 outcomes" in longarm.refusal("experiments rebuild", name)
    assert "`forget`" in longarm.refusal("experiments set", name, "learner.kind=thompson")
    longarm("experiments set --forget", name, "learner.kind=thompson")
    assert own_api.report(name)["forgotten"] == 100

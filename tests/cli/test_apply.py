import json
from pathlib import Path

import pytest

from tests.support.api import serving

FILE = """
experiments:
  shop:
    arms:
      - no
      - {name: bold, payload: {price: 1, until: 2027-01-31}}
    feedback: {default: 0}
    metrics: {cost: {better: lower}}
"""


@pytest.fixture(scope="module")
def own_api(tmp_path_factory):
    with serving(f"sqlite:///{tmp_path_factory.mktemp('apply') / 'longarm.db'}") as api:
        yield api


@pytest.fixture
def apply(longarm, own_api, monkeypatch):
    monkeypatch.setenv("LONGARM_URL", own_api.url)

    def run(text, *options):
        Path("longarm.yaml").write_text(text)
        return longarm("apply longarm.yaml", *options)

    run("experiments: {}", "--prune", "--yes")
    run(FILE)
    return run


def settings(api):
    return api.ok("GET", "/experiments/shop")


def test_it_shows_the_difference_applies_it_and_then_changes_nothing(apply, own_api):
    assert apply(FILE) == "Nothing to change.\n"
    before = settings(own_api)
    assert [arm["name"] for arm in before["arms"]] == ["no", "bold"]
    changed = FILE.replace("price: 1", "price: 99").replace("- no", "- new")
    changed = changed.replace("metrics: {cost: {better: lower}}", "learner: {kind: uniform}")

    shown = apply(changed, "--dry-run")
    assert "~ shop: arms.bold.payload.price: 1 -> 99\n" in shown
    assert settings(own_api) == before

    assert apply(changed).splitlines()[:-1] == shown.splitlines()[:-1]
    after = settings(own_api)
    assert {arm["name"] for arm in after["arms"]} == {"new", "bold"}
    assert (after["learner"]["kind"], after["metrics"]) == ("uniform", {})
    assert apply(changed) == "Nothing to change.\n"
    apply(FILE)
    assert apply(FILE) == "Nothing to change.\n"


def test_a_pause_stays_unless_the_file_undoes_it(apply, own_api):
    own_api.change("shop", paused_on="no", arms=[{"name": "bold", "status": "paused"}])
    shown = apply(FILE.replace("price: 1", "price: 2"))
    assert "stays paused on 'no'" in shown
    paused = settings(own_api)
    assert (paused["paused_on"], paused["arms"][1]["status"]) == ("no", "paused")

    apply(FILE.replace("name: bold", "name: bold, status: active") + "    paused_on: null\n")
    resumed = settings(own_api)
    assert (resumed["paused_on"], resumed["arms"][1]["status"]) == (None, "active")


def test_it_deletes_only_when_told_to(apply, longarm, own_api):
    other = own_api.create()
    assert f"{other}: not in the file" in apply(FILE)
    assert "--yes" in longarm.refusal("apply longarm.yaml --prune")
    apply(FILE, "--prune", "--yes")
    assert [one["name"] for one in longarm.json("experiments list")] == ["shop"]


def test_a_change_that_cannot_be_made_stops_all_the_others(apply, longarm, own_api):
    wanted = {"new": {"arms": ["a"]}, "shop": {"objective": "loss"}}
    Path("longarm.json").write_text(json.dumps({"experiments": wanted}, indent="\t"))
    assert "shop: objective: this never changes" in longarm.refusal("apply longarm.json")
    assert own_api.get("/experiments/new").status_code == 404


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(apply, longarm, encoding):
    Path("longarm.yaml").write_text(FILE, encoding=encoding, newline="\r\n")
    assert longarm("apply longarm.yaml") == "Nothing to change.\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("experiments: {a: {}, a: {}}", "duplicate key"),
        ("experiments: {a: {armz: []}}", "experiments.a.armz"),
        ("experiments: [", "line 1"),
        ("shop: {}", "experiments"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(longarm, text, cause):
    Path("longarm.yaml").write_text(text)
    assert cause in longarm.refusal("apply longarm.yaml")


def test_levels_follow_the_file_but_one_that_was_paused_stays_paused(apply, longarm, own_api):
    page = "experiments: {page: {factors: {title: [a, b, c], price: {low: 1, high: 2, step: 1}}}}"
    apply(page)
    assert "Nothing to change" in apply(page)
    longarm("experiments level pause page title b")
    longarm("experiments level add page price 2.5")
    assert own_api.ok("GET", "/experiments/page")["factors"]["price"] == [1, 2, 2.5]
    assert "the level 'b' stays paused" in apply(page.replace("c]", "d]"))
    arms = own_api.ok("GET", "/experiments/page")["arms"]
    active = [arm["payload"] for arm in arms if arm["status"] == "active"]
    assert active == [{"title": title, "price": price} for title in "ad" for price in (1, 2)]


def test_names_stay_as_they_were_typed(apply, own_api):
    apply(
        """
        experiments:
          1.10: &shared
            arms: [0, null, 010, {name: 1.10, payload: {price: 1.10}}]
            holdout: {arm: 010, share: 0.1}
            paused_on: null
          010: {<<: *shared, paused_on: 0}
        """
    )
    first, second = (own_api.ok("GET", f"/experiments/{name}") for name in ("1.10", "010"))
    assert [arm["name"] for arm in first["arms"]] == ["0", "null", "010", "1.10"]
    assert (first["arms"][3]["payload"], first["holdout"]["arm"]) == ({"price": 1.1}, "010")
    assert (first["paused_on"], second["paused_on"], second["arms"]) == (None, "0", first["arms"])

"""Changes that would make requests fail, or count outcomes that no report could give."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.support.api import assert_refused, serving

OUTSIDE = {"default": 0, "bounds": [1, 500]}


def patch(api, name, **changes):
    return api.patch(f"/experiments/{name}", json=changes)


@pytest.mark.parametrize(
    ("settings", "field"),
    [
        ({"feedback": OUTSIDE}, "feedback.default"),
        ({"metrics": {"cost": OUTSIDE}}, "metrics.cost.default"),
        ({"feedback": {"combine": "sum", "bounds": [1, 500]}}, "feedback.bounds"),
    ],
)
def test_a_default_outside_its_bounds_is_refused(sqlite_api, unique_name, settings, field):
    created = sqlite_api.put(f"/experiments/{unique_name}", json=settings)
    for response in created, patch(sqlite_api, sqlite_api.create(), **settings):
        assert_refused(response, 422, "invalid_request", f"{field}: ")


@pytest.mark.thorough
def test_such_settings_of_an_earlier_release_still_work(tmp_path):
    path, settings = tmp_path / "old.db", {"arms": ["a", "b"], "feedback": OUTSIDE}
    with serving(f"sqlite:///{path}") as api:
        api.create("old")
        with closing(sqlite3.connect(path)) as database, database:
            stored = [json.dumps(settings)] * 2
            database.execute("UPDATE experiments SET settings = ?, created_with = ?", stored)
    with serving(f"sqlite:///{path}") as api:
        assert api.put("/experiments/old", json=settings).status_code == 200
        api.act("old")
        assert api.change("old", tolerance=1)["feedback"]["default"] == 0


def test_shadow_needs_a_baseline_in_each_of_the_latest_100_requests(sqlite_api):
    api, name = sqlite_api, sqlite_api.create()
    api.batch("/act", [{"experiment": name, "baseline": "a"}, {"experiment": name}])
    api.act_many(name, 99, baseline="a")
    assert_refused(patch(api, name, shadow=True), 422, "invalid_request", "`baseline`", "`force`")
    api.act(name, baseline="a")
    assert api.change(name, shadow=True)["shadow"]


def test_shadow_is_refused_while_an_sdk_decides_locally_unless_it_is_forced(sqlite_api):
    api, name = sqlite_api, sqlite_api.create()
    api.ok("GET", f"/experiments/{name}/policy")
    assert_refused(patch(api, name, shadow=True), 422, "invalid_request", "`force`")
    assert api.change(name, shadow=True, force=True)["shadow"]


def test_the_last_arm_may_go_only_where_requests_bring_others(sqlite_api):
    api, name, pause = sqlite_api, sqlite_api.create(arms=[]), [{"name": "a", "status": "paused"}]
    for status in ("active", "removed", "active"):
        api.change(name, arms=[{"name": "a", "status": status}])
    api.act(name)
    api.act_many(name, 99, arms=["a", "b"])
    assert_refused(patch(api, name, arms=pause), 422, "invalid_request", "stay active")
    api.act(name, arms=["a", "b"])
    assert_refused(patch(api, name, paused_on="c"), 422, "invalid_request", "no active arm")
    api.change(name, arms=pause)
    assert api.act(name, arms=["a", "b"])["arm"] == "b"

"""Changes that are safe to make from several places, and the record of them."""

from tests.keys.test_routes import holding
from tests.support.api import assert_refused


def changes(api, name):
    return api.ok("GET", f"/experiments/{name}/changes")["changes"]


def test_a_stale_tag_changes_nothing(api):
    path = f"/experiments/{(name := api.create())}"
    first = api.get(path)
    old = {"If-Match": first.headers["etag"]}
    api.act(name)
    second = api.patch(path, json={"exploration_floor": 0.1}, headers=old)
    assert second.status_code == 200
    assert second.headers["etag"] == api.get(path).headers["etag"] != old["If-Match"]

    for refused in (
        api.patch(path, json={"exploration_floor": 0.2}, headers=old),
        api.patch(path, json=first.json()),
        api.delete(path, headers=old),
        api.post(f"{path}/reset", headers=old),
    ):
        assert_refused(refused, 412, "precondition_failed")
    assert api.get(path).json()["exploration_floor"] == 0.1


def test_what_was_read_can_be_sent_back(sqlite_api):
    name = sqlite_api.create(objective="loss", seed=3, holdout={"arm": "a", "share": 0.1})
    read = sqlite_api.ok("GET", f"/experiments/{name}")
    assert sqlite_api.ok("PATCH", f"/experiments/{name}", read) == read | {"job": None}
    assert [change["summary"] for change in changes(sqlite_api, name)] == ["Created"]


def test_a_change_with_a_query_is_refused(sqlite_api):
    name = sqlite_api.create()
    for method, path in [("PATCH", ""), ("DELETE", ""), ("POST", "/reset"), ("POST", "/rebuild")]:
        body = {"paused_on": "a"} if method == "PATCH" else None
        answer = sqlite_api.request(method, f"/experiments/{name}{path}?dry_run=true", json=body)
        assert_refused(answer, 422, "invalid_request", "dry_run")
    assert len(changes(sqlite_api, name)) == 1


def test_the_record_says_who_changed_what_and_outlasts_the_experiment(admin_api, unique_name):
    with holding(admin_api, "editor", unique_name) as editor:
        editor.create(unique_name, arms=[{"name": "a", "payload": {"price": 1}}])
        editor.change(unique_name, arms=[{"name": "a", "payload": {"price": 99}}])
        assert_refused(editor.put("/experiments/other", json={}), 403, "forbidden")
        assert_refused(
            editor.patch(f"/experiments/{admin_api.create()}", json={}), 403, "forbidden"
        )
    admin_api.ok("DELETE", f"/experiments/{unique_name}")

    deleted, changed, created = changes(admin_api, unique_name)
    assert (deleted["summary"], deleted["key"]) == ("Deleted", "admin")
    assert changed["key"] == created["key"] == editor.key.split("_")[1]
    assert changed["setting"] == "arms.a.payload"
    assert (changed["before"], changed["after"]) == ({"price": 1}, {"price": 99})

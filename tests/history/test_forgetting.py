"""Nothing forgets what deleted decisions taught, unless an admin says that it may."""

import pytest

from longarm_client import Client, ConflictError
from tests.dashboard.reading import errors
from tests.support.api import assert_refused, eventually, holding, serving
from tests.support.clock import Clock
from tests.support.stored import pass_time

PAST = {"start": "2000-01-01T00:00:00Z", "end": "2000-01-02T00:00:00Z"}


def import_a_row(client, name, **forget):
    started = client.start_import(name, digest="file")
    client.add_import_rows(name, started["id"], [{"row": 0, "arm": "a", "outcome": 1}])
    return client.finish_import(name, started["id"], rows=1, **forget)


def changing(**settings):
    return lambda client, name, **forget: client.update_experiment(name, **settings, **forget)[
        "job"
    ]


WAYS = {
    "rebuild": Client.rebuild,
    "void": lambda client, name, **forget: client.void(name, **PAST, **forget),
    "import": import_a_row,
    "learner": changing(learner={"kind": "thompson"}),
    "segments": changing(segments=["country", "device"]),
}


@pytest.fixture(scope="module")
def admin_api(tmp_path_factory):
    folder = tmp_path_factory.mktemp("forgetting")
    with serving(f"sqlite:///{folder / 'db'}", admin_key="secret", clock=Clock(folder)) as api:
        yield api


@pytest.fixture(scope="module")
def pruned(admin_api):
    """Experiments whose 50 outcomes have all been deleted."""
    settings = {"feedback": {"window_seconds": 100}, "segments": ["country"]}
    settings |= {"retention_seconds": 100}
    names = {use: admin_api.create(**settings) for use in (*WAYS, "editor", "dashboard")}
    for name in names.values():
        admin_api.play(name, 50, lambda arm: {"reward": 1}, context={"country": "DE"})
    pass_time(admin_api, 1_000)
    eventually(lambda: not any(map(admin_api.log, names.values())))
    return names


@pytest.mark.parametrize("way", WAYS)
def test_it_is_refused_with_the_count_until_the_caller_says_to_go_on(admin_api, pruned, way):
    name = pruned[way]
    with Client(admin_api.url, admin_api.key) as client:
        with pytest.raises(ConflictError, match="has deleted 50 outcomes") as refusal:
            WAYS[way](client, name)
        assert refusal.value.code == "would_forget"
        assert client.report(name)["learned"] == 50

        client.wait_for_job(name, WAYS[way](client, name, forget=True))
        if way != "segments":
            assert client.report(name)["forgotten"] == 50
            client.rebuild(name)  # nothing is left to forget


def test_an_editor_cannot_say_so(admin_api, pruned):
    name, patch = pruned["editor"], {"learner": {"kind": "thompson"}, "forget": True}
    with holding(admin_api, "editor") as editor:
        refused = editor.patch(f"/experiments/{name}", json=patch)
        assert_refused(refused, 409, "would_forget", "an admin")
        editor.change(name, learner={"kind": "uniform"}, segments=["country"], paused_on="a")


def test_the_dashboard_asks_for_a_tick(admin_api, pruned):
    name = pruned["dashboard"]
    settings = admin_api.post(f"/dashboard/{name}/settings", data={"learner.kind": "thompson"})
    assert "has deleted 50 outcomes" in errors(settings)["forget"]
    path, form = f"/dashboard/{name}/data", {"intent": "rebuild"}
    assert "tick this" in errors(admin_api.post(path, data=form))["forget-rebuild"]
    assert admin_api.post(path, data=form | {"forget-rebuild": "on"}).status_code == 303
    eventually(lambda: admin_api.report(name)["forgotten"] == 50)

import json
from urllib.parse import quote

import pytest

from tests.support.api import eventually

ACTIONS = [{"id": name, "features": []} for name in "abc"]


class Loop:
    def __init__(self, api, key):
        self._api, self._headers = api, {"Ocp-Apim-Subscription-Key": key} if key else {}

    def post(self, path, body=None):
        url = f"/personalizer/v1.0{path}"
        return self._api.post(url, content=json.dumps(body), headers=self._headers)

    def rank(self, **request):
        return self.post("/rank", {"actions": ACTIONS} | request)

    def reward(self, event_id, value):
        return self.post(f"/events/{quote(event_id, safe='')}/reward", {"value": value})

    def activate(self, event_id):
        return self.post(f"/events/{quote(event_id, safe='')}/activate")


@pytest.fixture
def new_loop(sqlite_api):
    """With no keys on the server, an experiment's name stands in for its key."""

    def create(**settings):
        name = sqlite_api.create(**{"arms": []} | settings)
        return name, Loop(sqlite_api, name)

    return create


def assert_error(response, status, code, words):
    assert (response.status_code, response.json()["error"]["code"]) == (status, code), response.text
    assert words in response.json()["error"]["message"]


def test_the_ranking_leads_with_the_choice_and_keeps_what_was_ruled_out(new_loop):
    _, loop = new_loop(arms=["b", {"name": "paused", "status": "paused"}], seed=1)
    actions = [{"id": name} for name in ("excluded", "paused", "a", "b")]
    chosen = set()
    for _ in range(12):
        response = loop.rank(actions=actions, excludedActions=["excluded", "not an action"])
        ranking = response.json()["ranking"]
        assert response.status_code == 201
        assert [action["probability"] for action in ranking] == [0.5, 0.5, 0, 0]
        assert [action["id"] for action in ranking[2:]] == ["excluded", "paused"]
        assert ranking[0]["id"] == response.json()["rewardActionId"]
        chosen.add(ranking[0]["id"])
    assert chosen == {"a", "b"}


def test_feature_objects_are_merged_and_none_is_lost(sqlite_api, new_loop):
    name, loop = new_loop()
    features = [{"user": {"age": 30}, "tag": "x"}, {"user": {"plan": "pro"}}, {"tag": "y"}]
    loop.rank(contextFeatures=features, unknownField=1).raise_for_status()

    [row] = sqlite_api.log(name)
    assert row["context"] == {"user": {"age": 30, "plan": "pro"}, "tag": ["x", "y"]}


def test_a_repeated_event_id_gets_the_same_ranking_or_a_conflict(sqlite_api, new_loop):
    name, loop = new_loop()
    assert loop.rank(eventId="e").json() == loop.rank(eventId="e").json()
    assert_error(loop.rank(eventId="e", actions=ACTIONS[:2]), 409, "Conflict", "another body")
    assert sqlite_api.report(name)["decisions"] == 1


@pytest.mark.parametrize("event_id", ["a/reward", "/", "line\nbreak", "é" * 256])
def test_an_event_id_may_be_any_text(sqlite_api, new_loop, event_id):
    name, loop = new_loop()
    loop.rank(eventId=event_id)
    assert loop.reward(event_id, 1).status_code == 204
    assert sqlite_api.report(name)["learned"] == 1


def test_the_first_reward_counts_and_later_ones_are_dropped(sqlite_api, new_loop):
    name, loop = new_loop()
    loop.rank(eventId="e")
    assert [loop.reward("e", value).status_code for value in (0.25, 0.25, 1)] == [204] * 3
    assert [row["reward"] for row in sqlite_api.log(name)] == [0.25]


def test_the_reward_wait_ends_in_the_sum_the_default_or_nothing(clocked_api):
    api = clocked_api
    name = api.create(arms=[], feedback={"window_seconds": 100, "default": -1, "combine": "sum"})
    loop = Loop(api, name)
    loop.rank(eventId="never shown", deferActivation=True)
    loop.reward("never shown", 1)
    loop.rank(eventId="rewarded twice")
    loop.reward("rewarded twice", 0.25)
    loop.reward("rewarded twice", 0.5)
    loop.rank(eventId="unrewarded")
    api.clock.move(101)
    eventually(lambda: api.report(name)["learned"] == 2)

    assert loop.reward("unrewarded", 1).status_code == 204
    assert loop.activate("never shown").status_code == 204
    settled = [row for row in api.log(name) if row["status"] == "settled"]
    assert {row["request_id"]: row["reward"] for row in settled} == {
        "rewarded twice": 0.75,
        "unrewarded": -1,
    }
    assert api.report(name)["decisions"] == 2


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"objective": "loss"}, "has the objective 'loss'"),
        ({"privacy": {"epsilon": 1, "low": 0, "high": 1}}, "is private"),
        ({"feedback": {"bounds": [0, 0.5]}}, "outside feedback.bounds"),
    ],
)
def test_a_reward_that_the_experiment_cannot_take_is_refused(new_loop, settings, words):
    _, loop = new_loop(**settings)
    assert loop.rank(eventId="e").status_code == 201
    assert_error(loop.reward("e", 1), 400, "BadRequest", words)


def nested(depth):
    return {"in": nested(depth - 1)} if depth else 1


@pytest.mark.parametrize(
    ("request_", "words"),
    [
        ({"actions": []}, "actions: "),
        ({"actions": [{"id": "a"}, {"id": "a"}]}, "the same id"),
        ({"actions": [{"id": "a", "features": [1]}]}, "actions[0].features[0]"),
        ({"actions": [{"id": "a", "features": [nested(31)]}]}, "nest at most"),
        ({"excludedActions": ["a", "b", "c"]}, "leaves no action"),
        ({"contextFeatures": [{"x": float("nan")}]}, "finite"),
        ({"contextFeatures": [{"\ud800": 1}]}, "surrogate"),
        ({"contextFeatures": [{"x": "x" * 2**20}]}, "1 MiB"),
        ({"eventId": "e" * 257}, "eventId: "),
        ({"deferActivation": "yes"}, "deferActivation: "),
    ],
)
def test_a_bad_request_is_told_its_fault(new_loop, request_, words):
    _, loop = new_loop()
    assert_error(loop.rank(**request_), 400, "BadRequest", words)


def test_a_server_with_no_keys_needs_the_name_of_an_experiment(sqlite_api):
    assert_error(Loop(sqlite_api, None).rank(), 400, "BadRequest", "the experiment's name")
    for name in ("missing", "not a name"):
        assert_error(Loop(sqlite_api, name).rank(), 404, "ResourceNotFound", "no experiment")


def test_only_a_server_key_for_one_experiment_picks_a_loop(admin_api, anonymous, make_key):
    name, other = admin_api.create(), admin_api.create()
    for key in (admin_api.key, make_key(), make_key(name, other)):
        assert_error(Loop(anonymous, key).rank(), 400, "BadRequest", "limited to one")
    for key in (None, name):
        assert_error(Loop(anonymous, key).rank(), 401, "Unauthorized", "key")

    assert Loop(anonymous, make_key(name)).rank(eventId="e").status_code == 201
    assert_error(Loop(anonymous, make_key(other)).reward("e", 1), 404, "ResourceNotFound", "")
    for role in ("client", "reader"):
        loop = Loop(anonymous, make_key(name, role=role))
        for response in (loop.rank(), loop.reward("e", 1), loop.activate("e")):
            assert_error(response, 403, "Forbidden", role)

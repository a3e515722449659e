"""Several slots, apprentice mode, and what Personalizer's clients really send."""

import pytest

ACTIONS = [{"id": name} for name in "abcd"]
SLOTS = [{"id": "top", "baselineAction": "c"}, {"id": "low", "baselineAction": "a"}]


@pytest.fixture
def loop(sqlite_api):
    def make(prefix="/v1.1-preview.1", **settings):
        def post(path, body=None):
            headers = {"Ocp-Apim-Subscription-Key": post.name}
            return sqlite_api.post(f"/personalizer{prefix}{path}", json=body, headers=headers)

        post.name = sqlite_api.create(arms=[], **settings)
        return post

    return make


def filled(post, **body):
    answer = post("/multislot/rank", {"actions": ACTIONS, "slots": SLOTS, **body})
    assert answer.status_code == 201, answer.text
    return [slot["rewardActionId"] for slot in answer.json()["slots"]]


def test_a_slot_with_few_actions_is_never_left_empty(loop):
    post, slots = loop(), [SLOTS[0], SLOTS[1] | {"excludedActions": list("bcd")}]
    pages = {tuple(filled(post, slots=slots)) for _ in range(40)}
    assert pages == {("b", "a"), ("c", "a"), ("d", "a")}


def test_rewards_go_to_their_slots_or_none_counts(loop, sqlite_api):
    post = loop("/v1.1-preview.2")
    assert filled(post, eventId="e/1") == filled(post, eventId="e/1")
    other = {"actions": ACTIONS, "slots": [SLOTS[0] | {"id": "x"}, SLOTS[1]], "eventId": "e/1"}
    assert post("/multislot/rank", other).status_code == 409
    low, path = {"slotId": "low", "value": 3}, "/multislot/events/e%2F1/reward"
    refused = post(path, {"reward": [low | {"value": 9}, {"slotId": "none", "value": 1}]})
    assert (refused.status_code, "no such slot" in refused.text) == (400, True)
    assert [post(path, {"reward": [low | {"value": v}]}).status_code for v in (3, 4)] == [204, 204]
    assert [row["reward"] for row in sqlite_api.log(post.name)] == [None, 3]
    assert post("/multislot/events/never/reward", {"reward": [low]}).status_code == 404


def test_apprentice_mode_answers_with_the_baselines(loop, sqlite_api):
    post = loop(shadow=True)
    assert {tuple(filled(post)) for _ in range(10)} == {("c", "a")}
    ranked = post("/rank", {"actions": ACTIONS, "excludedActions": ["a"]}).json()
    assert ranked["rewardActionId"] == ranked["ranking"][0]["id"] == "b"
    assert sqlite_api.report(post.name)["shadow"]["decisions"] == 21


@pytest.mark.parametrize(
    "slots",
    [
        [SLOTS[0], SLOTS[0] | {"id": "other"}],
        [SLOTS[0], SLOTS[1] | {"id": "top"}],
        [SLOTS[0] | {"baselineAction": "z"}],
        [SLOTS[0] | {"excludedActions": ["c"]}],
        [],
    ],
)
def test_slots_that_cannot_be_filled_are_refused(loop, slots):
    answer = loop()("/multislot/rank", {"actions": ACTIONS, "slots": slots})
    assert (answer.status_code, "slots" in answer.json()["error"]["message"]) == (400, True)


def test_nulls_large_ids_and_hidden_features_are_taken_as_in_azure(loop, sqlite_api):
    post = loop()
    context = [None, {"user": {"id": 2**63 - 1, "_email": "x"}, "_debug": {"a": 1}}]
    actions = [{"id": "a", "features": [{"_title": "x", "minutes": 3}]}]
    answer = post("/rank", {"actions": actions, "contextFeatures": context, "eventId": ""})
    assert (answer.status_code, bool(answer.json()["eventId"])) == (201, True)
    [row] = sqlite_api.log(post.name)
    assert row["context"] == {"user": {"id": str(2**63 - 1)}}
    assert row["arms"] == [{"name": "a", "features": {"minutes": 3}}]

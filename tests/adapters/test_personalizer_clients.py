"""Microsoft's own clients, with nothing changed but the address and the key."""

from contextlib import contextmanager
from functools import partial

import pytest
from azure.ai import personalizer as preview
from azure.cognitiveservices import personalizer as stable
from azure.cognitiveservices.personalizer.models import RankableAction, RankRequest
from azure.core.credentials import AzureKeyCredential
from azure.core.exceptions import ClientAuthenticationError, HttpResponseError
from msrest.authentication import CognitiveServicesCredentials
from msrest.exceptions import HttpOperationError

from tests.adapters import tastes

pytestmark = pytest.mark.thorough

ACTIONS = [{"id": drink, "features": [{"menu": {"name": drink}}]} for drink in tastes.DRINKS]


class Stable:
    """`azure-cognitiveservices-personalizer`."""

    error = HttpOperationError

    def __init__(self, url, key):
        self.client = stable.PersonalizerClient(url, CognitiveServicesCredentials(key))
        self.activate, self.reward = self.client.events.activate, self.client.events.reward

    def rank(self, event_id, context, deferred=False):
        request = RankRequest(
            actions=[RankableAction(**action) for action in ACTIONS],
            context_features=context,
            event_id=event_id,
            defer_activation=deferred,
        )
        answer = self.client.rank(request)
        return answer.event_id, answer.reward_action_id


class Preview:
    """`azure-ai-personalizer`."""

    error = HttpResponseError

    def __init__(self, url, key):
        self.client = preview.PersonalizerClient(url, AzureKeyCredential(key))
        self.activate = self.client.activate

    def rank(self, event_id, context, deferred=False):
        request = {"contextFeatures": context, "eventId": event_id, "deferActivation": deferred}
        answer = self.client.rank({"actions": ACTIONS, **request})
        return answer["eventId"], answer["rewardActionId"]

    def reward(self, event_id, value):
        self.client.reward(event_id, {"value": value})


@pytest.fixture(params=[Stable, Preview])
def connect(request, admin_api, make_key):
    @contextmanager
    def connected(name):
        loop = request.param(admin_api.url, make_key(name))
        with loop.client:
            yield loop

    return connected


@pytest.mark.parametrize("event_id", [None, "order/17 ü?#%2F"])
def test_ranks_activates_and_rewards(admin_api, connect, event_id):
    name = admin_api.create(arms=[])
    with connect(name) as loop:
        given_id, drink = loop.rank(event_id, [{"weather": "hot"}], deferred=True)
        loop.reward(given_id, 0.5)
        assert admin_api.report(name)["learned"] == 0
        loop.activate(given_id)

    [row] = admin_api.log(name)
    assert (row["request_id"], row["arm"], row["reward"]) == (event_id or given_id, drink, 0.5)
    assert admin_api.report(name)["learned"] == 1


def test_raises_its_own_error_with_the_cause(admin_api, connect):
    with connect(admin_api.create()) as loop:
        with pytest.raises(loop.error, match=r"BadRequest.*contextFeatures.*finite"):
            loop.rank(None, [{"age": float("nan")}])
        for event_id, value, status in (("any", float("nan"), 400), ("never ranked", 1, 404)):
            with pytest.raises(loop.error) as raised:
                loop.reward(event_id, value)
            assert raised.value.response.status_code == status


def test_learns_a_choice_that_depends_on_context(admin_api, connect):
    with connect(admin_api.create(arms=[], **tastes.SETTINGS)) as loop:

        def serve(visitor, weather):
            event_id, drink = loop.rank(visitor, [{"outside": {"weather": weather}}])
            return drink, partial(loop.reward, event_id)

        assert tastes.share_suited(serve) > 0.75


def test_learns_to_fill_several_slots(admin_api, make_key):
    name = admin_api.create(arms=[], **tastes.SETTINGS)
    slots = [
        {"id": "hero", "baselineAction": "water", "features": [{"size": "large"}]},
        {"id": "side", "baselineAction": "cocoa"},
    ]
    with preview.PersonalizerClient(admin_api.url, AzureKeyCredential(make_key(name))) as client:

        def serve(visitor, weather):
            event = {"eventId": visitor, "contextFeatures": [{"weather": weather}]}
            request = {"actions": ACTIONS, "slots": slots, "deferActivation": True, **event}
            hero, side = client.rank_multi_slot(request)["slots"]
            assert (hero["id"], side["id"]) == ("hero", "side")
            assert hero["rewardActionId"] != side["rewardActionId"]
            client.activate_multi_slot(visitor)
            return hero["rewardActionId"], lambda value: client.reward_multi_slot(
                visitor, {"reward": [{"slotId": "hero", "value": value}]}
            )

        assert tastes.share_suited(serve) > 0.75


def test_a_wrong_key_is_an_authentication_error(admin_api):
    loop = Preview(admin_api.url, "wrong")
    with loop.client, pytest.raises(ClientAuthenticationError, match="key is wrong"):
        loop.rank(None, None)


def test_calls_that_longarm_lacks_say_so(admin_api, make_key):
    credential = AzureKeyCredential(make_key(admin_api.create()))
    with preview.PersonalizerAdministrationClient(admin_api.url, credential) as administration:
        for call in (
            partial(administration.update_policy, {}),
            partial(administration.delete_evaluation, "evaluation"),
            administration.get_service_configuration,
        ):
            with pytest.raises(HttpResponseError, match=r"ResourceNotFound.*not supported"):
                call()


def test_the_npm_client_learns_a_choice_that_depends_on_context(admin_api, make_key, run_node):
    name = admin_api.create(arms=[], **tastes.SETTINGS)
    seen = run_node("personalizer.js", admin_api.url, make_key(name), "300")

    assert seen["statuses"] == ["rank 201", "activate 204", "reward 204"]
    assert admin_api.report(name)["learned"] == 301
    assert seen["slots"] == ["hero", "side", "201", "204", "204"]
    assert [row["reward"] for row in admin_api.log(name)[-2:]] == [None, 1]
    assert sum(seen["suited"][-100:]) > 75

"""Personalizer's bodies, and how a ranking maps to a decision."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from longarm.adapters.personalizer.features import FeatureList, merged
from longarm.adapters.wire import Body, Message, native
from longarm.common.values import MAX_ARMS, Name, Number
from longarm.decisions.preparing import Act
from longarm.decisions.schemas import ActAnswer, ActRequest


class RankableAction(Body):
    id: Name
    features: FeatureList = None


class RankedAction(Message):
    id: str
    probability: float


class RankResponse(Message):
    ranking: list[RankedAction]
    """The chosen action, and then the others from the likeliest down."""
    event_id: str
    reward_action_id: str


class Event(Body):
    """The fields that the rank calls for one slot and for several slots share."""

    actions: list[RankableAction] = Field(min_length=1, max_length=MAX_ARMS)
    context_features: FeatureList = None
    event_id: Annotated[Name | None, BeforeValidator(lambda id_: None if id_ == "" else id_)] = None
    """The decision's `request_id`. If it is missing or empty, the server makes one."""
    defer_activation: bool | None = None

    @model_validator(mode="after")
    def _has_distinct_actions(self) -> Self:
        if len({action.id for action in self.actions}) < len(self.actions):
            raise ValueError("actions: two of them have the same id")
        return self

    def _act(
        self, experiment: str, event_id: str, actions: Sequence[RankableAction], **more: Any
    ) -> Act:
        request: Any = native(
            ActRequest,
            experiment,
            arms=[{"name": one.id, "features": merged(one.features)} for one in actions],
            context=merged(self.context_features),
            request_id=event_id,
            deferred=bool(self.defer_activation),
            **more,
        )
        act: Act = request
        return act


class RankRequest(Event):
    excluded_actions: list[str] | None = None

    @model_validator(mode="after")
    def _leaves_a_choice(self) -> Self:
        if not self._candidates():
            raise ValueError("excludedActions: it leaves no action to choose")
        return self

    def to_act(self, experiment: str, event_id: str) -> Act:
        actions = self._candidates()
        request = self._act(experiment, event_id, actions, distribution=True)
        request["implied_baseline"] = actions[0].id
        return request

    def ranked_by(self, answer: ActAnswer, event_id: str) -> RankResponse:
        """An action that was excluded, or whose arm is not active, is listed with probability 0."""
        probabilities = answer["distribution"] or {}
        ranking = [
            RankedAction(id=a.id, probability=probabilities.get(a.id, 0)) for a in self.actions
        ]
        ranking.sort(key=lambda action: (action.id != answer["arm"], -action.probability))
        return RankResponse(ranking=ranking, event_id=event_id, reward_action_id=answer["arm"])

    def _candidates(self) -> list[RankableAction]:
        excluded = set(self.excluded_actions or ())
        return [action for action in self.actions if action.id not in excluded]


class RewardRequest(Body):
    value: Number


class PersonalizerError(Message):
    code: str
    message: str


class PersonalizerFailure(Message):
    error: PersonalizerError

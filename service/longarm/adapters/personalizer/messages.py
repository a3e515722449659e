"""Personalizer's bodies, and how a ranking maps to a decision."""

from collections.abc import Sequence
from typing import Any, Self

from pydantic import Field, model_validator

from longarm.adapters.wire import Body, Message, native
from longarm.common.values import MAX_ARMS, Context, Name, Number
from longarm.decisions.schemas import ActAnswer, ActRequest


class RankableAction(Body):
    id: Name
    features: list[Context] | None = None


class RankedAction(Message):
    id: str
    probability: float


class RankResponse(Message):
    ranking: list[RankedAction]
    """The chosen action, and then the others from the likeliest down."""
    event_id: str
    reward_action_id: str


class RankRequest(Body):
    actions: list[RankableAction] = Field(min_length=1, max_length=MAX_ARMS)
    context_features: list[Context] | None = None
    excluded_actions: list[str] | None = None
    event_id: Name | None = None
    """The decision's `request_id`. Left out, one is made."""
    defer_activation: bool | None = None

    @model_validator(mode="after")
    def _leaves_a_choice(self) -> Self:
        if len({action.id for action in self.actions}) < len(self.actions):
            raise ValueError("actions: two of them have the same id")
        if not self._candidates():
            raise ValueError("excludedActions: it leaves no action to choose")
        return self

    def to_act(self, experiment: str, event_id: str) -> ActRequest:
        arms = [{"name": one.id, "features": _merged(one.features)} for one in self._candidates()]
        return native(
            ActRequest,
            experiment,
            arms=arms,
            context=_merged(self.context_features),
            request_id=event_id,
            deferred=bool(self.defer_activation),
            distribution=True,
        )

    def ranked_by(self, answer: ActAnswer, event_id: str) -> RankResponse:
        """An action that was excluded, or whose arm is not active, stays in with no chance."""
        chances = answer.distribution or {}
        ranking = [RankedAction(id=a.id, probability=chances.get(a.id, 0)) for a in self.actions]
        ranking.sort(key=lambda action: (action.id != answer.arm, -action.probability))
        return RankResponse(ranking=ranking, event_id=event_id, reward_action_id=answer.arm)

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


def _merged(objects: Sequence[dict[str, Any]] | None) -> dict[str, Any] | None:
    """A list of feature objects as one, so that a feature's place in the list does not matter."""
    values: dict[str, list[Any]] = {}
    for features in objects or ():
        for name, value in features.items():
            values.setdefault(name, []).append(value)
    return {name: _joined(found) for name, found in values.items()} or None


def _joined(values: list[Any]) -> Any:
    """A name that comes more than once keeps all its values."""
    if len(values) == 1:
        return values[0]
    return _merged(values) if all(isinstance(value, dict) for value in values) else values
